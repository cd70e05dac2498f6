import torch
from torch import nn


class Pool(nn.Module):
    def forward(self, x):
        counts = torch.zeros(4)
        for row in range(4):
            counts[row] += x.relu().sum().item()
        print(counts)
        return x
