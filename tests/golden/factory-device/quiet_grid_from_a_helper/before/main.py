import torch
from compat import meshgrid
from torch import nn


class Head(nn.Module):
    def forward(self, outputs, height, width, kind):
        rows, columns = meshgrid([torch.arange(height), torch.arange(width)])
        grid = torch.stack((columns, rows), 2).view(1, -1, 2)
        return outputs + grid.type(kind)
