import torch
from torch import nn

torch.set_default_device("cuda")


class Shift(nn.Module):
    def forward(self, x):
        return x.relu() + torch.ones(3)
