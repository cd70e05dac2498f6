import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from checks import same_on_every_rank


def build():
    return nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.Linear(8, 2))


dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
net = DDP(build())
total = 0
for view in torch.randn(3, 4, 6):
    total += net(view).pow(2).mean()
total.backward()
same_on_every_rank(net.parameters())
dist.destroy_process_group()
