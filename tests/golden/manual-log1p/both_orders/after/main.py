import torch


def softplus(x):
    return torch.log1p(torch.exp(x)), torch.log1p(x * 2)
