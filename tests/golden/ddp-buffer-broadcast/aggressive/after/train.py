from torch import nn
from torch.nn.parallel import DistributedDataParallel


def wrap(net):
    return DistributedDataParallel(net, broadcast_buffers=False)


statistics = DistributedDataParallel(nn.BatchNorm2d(3))
