import torch
from torch import nn


class Head(nn.Module):
    def __init__(self, levels):
        super().__init__()
        self.cells = [torch.zeros(1)] * levels

    def forward(self, x, level):
        if len(self.cells[level]) != x.size(1):
            self.cells[level] = torch.arange(x.size(1), device=x.device)
        return x.sigmoid() + self.cells[level]
