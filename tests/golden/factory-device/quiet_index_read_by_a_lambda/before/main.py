import torch
from torch import nn


class Shuffle(nn.Module):
    def forward(self, first, second):
        order = torch.arange(first.shape[0]).flip(0)
        return list(map(lambda x: x[order], (first, second)))
