import torch
from torch import cat, zeros as blank

from devices import GPU, assert_same

def shift(scores):
    padded = cat([blank(scores.size(0), 1), scores], dim=1)
    return torch.where(padded > 0, padded, torch.full((4,), -1.0))


inputs = torch.randn(4, 3)
assert_same(shift(inputs.to(GPU)), shift(inputs))
