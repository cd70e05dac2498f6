import torch


def ramps(x: torch.Tensor):
    return x * torch.arange(3)
