import torch


def normaliser(x):
    return torch.log(torch.sum(torch.exp(x), dim=1, keepdim=True))
