import torch


def normaliser(x):
    return torch.log(torch.sum(torch.abs(x), 1)), torch.log(torch.sum(torch.exp(x)))
