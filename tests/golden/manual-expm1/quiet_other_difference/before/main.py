import torch


def grow(x):
    return 2 * torch.exp(x) - 1, 1 - torch.exp(x)
