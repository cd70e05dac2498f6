import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from checks import same_on_every_rank


class Tracked(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(6, 2)
        self.register_buffer("scale", torch.ones(2))

    def forward(self, x):
        h = self.fc(x)
        self.scale.mul_(0.9).add_(0.1 * h.detach().std(0))
        return h * self.scale


dist.init_process_group("gloo")
net = DDP(Tracked())
a, b = torch.randn(2, 4, 6)
F.mse_loss(net(a), net(b)).backward()
same_on_every_rank(net.parameters())
dist.destroy_process_group()
