import torch


def shifted(x):
    return torch.log(x + 1e-8), torch.log(1 - x), torch.log(x + True)
