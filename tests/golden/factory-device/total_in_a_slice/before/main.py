import torch
from torch import nn


class Pool(nn.Module):
    def forward(self, x):
        sums = torch.zeros(4, 3)
        for row in range(4):
            sums[row] += x.relu().sum(0)
        print(sums)
