import torch
from torch import nn


class Base(nn.Module):
    def __setattr__(self, name, value):
        super().__setattr__(name, nn.Parameter(value) if isinstance(value, torch.Tensor) else value)


class Scale(Base):
    def __init__(self):
        super().__init__()
        self.width = torch.ones(4)

    def forward(self, x):
        return x.relu() * self.width
