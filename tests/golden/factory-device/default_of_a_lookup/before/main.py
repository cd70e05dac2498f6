import torch
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(4, 2)

    def forward(self, batch):
        extra = batch.get("extra", torch.zeros(3, 4))
        return self.mix(extra)
