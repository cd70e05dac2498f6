import torch


def softplus(x, result):
    return torch.log1p(x.exp(), out=result)
