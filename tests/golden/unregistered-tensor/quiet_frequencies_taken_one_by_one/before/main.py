import torch
from torch import nn


class Waves(nn.Module):
    def __init__(self):
        super().__init__()
        self.bands = torch.linspace(1, 8, 4)

    def forward(self, x):
        parts = [x]
        for band in self.bands:
            parts += [torch.cos(band * x)]
        return torch.cat(parts, -1)
