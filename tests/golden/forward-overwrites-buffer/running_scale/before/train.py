import torch
from torch import nn


class Damped(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(2, 2)
        self.register_buffer("scale", torch.ones(2))

    def forward(self, x):
        self.scale.mul_(0.99)
        return self.net(x) * self.scale


model = nn.parallel.DistributedDataParallel(Damped())
(model(torch.ones(2)) + model(torch.ones(2))).sum().backward()
