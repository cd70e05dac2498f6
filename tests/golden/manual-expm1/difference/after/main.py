import torch


def grow(x):
    return 2 * torch.expm1(x)
