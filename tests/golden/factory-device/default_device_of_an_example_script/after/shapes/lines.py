import torch


def lines(x):
    return x + torch.arange(3, device=x.device)


def ramps(x: torch.Tensor):
    return x * torch.arange(3, device=getattr(x, "device", None))
