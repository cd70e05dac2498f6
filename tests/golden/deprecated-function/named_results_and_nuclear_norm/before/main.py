import torch


def rotation(matrix):
    factors = torch.svd(matrix)
    return factors.U @ factors.V.t(), factors[1]


def handed_on(matrix):
    factors = torch.svd(matrix)
    return factors.V, factors


def sizes(batch, axes):
    return torch.norm(batch[0], "nuc"), torch.norm(batch, p="nuc", dim=(1, 2)), torch.norm(batch, "nuc", axes)
