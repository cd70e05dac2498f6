from torch import nn


def assemble(backbone):
    parts = {"net": nn.parallel.DistributedDataParallel(backbone), "epoch": 0}
    return parts, None
