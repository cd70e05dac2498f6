import torch
from torch import nn


class Offsets(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(4, 4)

    def refuse(self):
        self.reason = "frozen"
        raise RuntimeError(self.reason)

    def forward(self):
        return torch.arange(4)
