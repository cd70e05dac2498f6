import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.out = nn.Linear(2, 1)
        self.squash = nn.Sigmoid()

    def forward(self, x):
        return self.squash(self.out(x)), x
