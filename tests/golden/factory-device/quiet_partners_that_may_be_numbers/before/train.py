import torch
from torch import nn


class Windows(nn.Module):
    def forward(self, length, spread, axis):
        sizes = torch.remainder(length, torch.arange(1, 4))
        noise = torch.normal(torch.zeros(3), spread)
        return torch.gather(sizes * noise, axis, torch.tensor([0])).tolist()


def taper(size):
    return size.float().sqrt() * torch.ones(2)
