import torch
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv2d(2, 2, 1) for _ in range(2))

    def forward(self, levels):
        for i in range(2):
            levels[i] = self.convs[i](levels[i])
        return levels
