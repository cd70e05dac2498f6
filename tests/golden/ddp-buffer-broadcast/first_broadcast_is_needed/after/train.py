import torch
import torch.distributed as dist
from torch import nn


def resume(net, a, b):
    if dist.get_rank() == 0:
        net.load_state_dict(torch.load("last.pt"))
    net = nn.parallel.DistributedDataParallel(net)
    net.broadcast_buffers = False
    (net(a) + net(b)).backward()
