import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.width = width
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.norm = nn.InstanceNorm1d(width, track_running_stats=True)
        self.register_buffer("table", torch.zeros(9, width))
        self.register_buffer("gain", torch.ones(width))

    def forward(self, x):
        return self.norm(x + self.table[: x.size(1)]) * self.gain.clone()


model = nn.parallel.DistributedDataParallel(nn.Sequential(Block(4), nn.ReLU()))
(model(torch.ones(1, 4, 4)) + model(torch.ones(1, 4, 4))).sum().backward()
