import torch
import torch.nn.functional as F
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs
from torch import nn

from checks import same_on_every_rank

handler = DistributedDataParallelKwargs(find_unused_parameters=True)
accelerator = Accelerator(cpu=True, kwargs_handlers=[handler])
net = accelerator.prepare(nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8)))
a, b = torch.randn(2, 4, 6)
accelerator.backward(F.mse_loss(net(a), net(b)))
same_on_every_rank(net.parameters())
