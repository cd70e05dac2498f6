import torch
from torch import nn


class Weighted(nn.Module):
    def forward(self, batch, key):
        weight = batch.get(key, torch.ones(3, 1))
        return batch["scores"].relu() * weight
