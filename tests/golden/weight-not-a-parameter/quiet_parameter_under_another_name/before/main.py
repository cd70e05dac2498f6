import torch
from torch import nn
from torch.nn import Parameter as P


class Gain(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = P(torch.ones(2), requires_grad=True)

    def forward(self, x):
        return self.gain * x
