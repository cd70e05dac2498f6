import torch


def rings(x):
    return x * torch.eye(3, device=x.device)
