from torch import nn


def assemble(backbone):
    parts = {"net": nn.parallel.DistributedDataParallel(backbone, broadcast_buffers=False), "epoch": 0}
    return parts, None
