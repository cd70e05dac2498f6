import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from checks import same_on_every_rank
from losses import CriticLoss


def build():
    return nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.Linear(8, 2))


dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())


def setup():
    nets = {"generator": DDP(nn.Linear(3, 6)), "critic": DDP(build())}
    return nets, torch.optim.SGD(nets["critic"].parameters(), lr=0.1)


nets, optimizer = setup()
criterion = CriticLoss(critic=nets["critic"])
fake = nets["generator"](torch.randn(4, 3))
criterion(torch.randn(4, 6), fake.detach()).backward()
optimizer.step()
same_on_every_rank(nets["critic"].parameters())
dist.destroy_process_group()
