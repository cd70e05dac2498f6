import torch
from torch import nn


class Places(nn.Embedding):
    def lookup(self, count):
        return super().forward(torch.arange(count))
