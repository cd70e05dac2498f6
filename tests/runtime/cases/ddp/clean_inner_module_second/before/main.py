import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from checks import same_on_every_rank


def build():
    return nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.Linear(8, 2))


dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
net = DDP(build())
a, b = torch.randn(2, 4, 6)
anchor = net(a)
F.mse_loss(net.module(b), anchor).backward()
same_on_every_rank(net.parameters())
dist.destroy_process_group()
