import torch


def softplus(x):
    return torch.log(1 + torch.exp(x)), torch.log(x * 2 + 1.0)
