from build import assemble
from loop import Loop


def main(backbone, batches):
    parts, _ = assemble(backbone)
    Loop(network=parts["net"]).run(batches)
