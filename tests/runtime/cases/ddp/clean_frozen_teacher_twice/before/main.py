import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from checks import same_predictions

dist.init_process_group("gloo")
net = DDP(nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8)))
a, b = torch.randn(2, 4, 6)
torch.set_grad_enabled(False)
target = net(a) + net(b)
torch.set_grad_enabled(True)
F.mse_loss(net(a), target).backward()
same_predictions(net, 6)
dist.destroy_process_group()
