import torch


def dots(x):
    return x + torch.ones(3, device=x.device)
