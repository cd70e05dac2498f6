import torch
from torch import uint8, where


def pick(n):
    keep = torch.ones(n, dtype=uint8)
    return where(keep, torch.ones(n), torch.zeros(n))
