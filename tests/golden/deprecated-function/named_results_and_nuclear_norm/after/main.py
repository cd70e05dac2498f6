import torch


def rotation(matrix):
    factors = torch.linalg.svd(matrix, full_matrices=False)
    return factors.U @ factors.Vh.mH.t(), factors[1]


def handed_on(matrix):
    factors = torch.svd(matrix)
    return factors.V, factors


def sizes(batch, axes):
    return torch.linalg.matrix_norm(batch[0], "nuc"), torch.linalg.matrix_norm(batch, "nuc", dim=(1, 2)), torch.norm(batch, "nuc", axes)
