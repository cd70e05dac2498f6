import torch


def normaliser(x):
    return torch.logsumexp(x, dim=1, keepdim=True)
