import torch
from torch import matrix_rank

from recording import sample, unchanged

square, tall = sample(3, 3) + 3 * torch.eye(3), sample(5, 2)
turning = torch.tensor([[0.0, -2, 0], [1, 0, 0], [0, 0, 3]])


def symmetric():
    values, _ = torch.symeig(square)
    yield values
    for upper in (True, False):
        values, vectors = torch.symeig(square, True, upper)
        yield values, vectors.abs()
    yield square.symeig(upper=False).eigenvalues
    yield torch.symeig(sample(2, 3, 3), eigenvectors=True)[1].abs()


def general():
    yield torch.eig(turning)[0]
    values, vectors = torch.eig(turning, eigenvectors=True)
    yield values, vectors.abs()
    # The first two columns are the real and imaginary parts of one vector, which fixes their signs.
    yield turning @ vectors[:, 0] + values[0, 1] * vectors[:, 1]


def systems():
    loads = torch.ones(3, 3).triu()
    solution, factors = torch.solve(loads, square)
    yield solution, factors
    result = torch.solve(loads[:, :1], A=square)
    yield result.solution, loads.solve(square)[0]


def least_squares():
    targets = sample(5) + 1
    yield torch.lstsq(targets[:, None], tall).solution[: tall.size(1)]
    packed, _ = torch.lstsq(targets, tall)
    yield packed[:2]
    yield torch.lstsq(sample(2, 2), tall.t())[0][:5]


def ranks():
    flat = torch.diag(torch.tensor([1.0, 0.01, 0.0]))
    yield matrix_rank(flat), matrix_rank(flat, 0.1), matrix_rank(flat, tol=0.001, symmetric=True)
    yield matrix_rank(flat, True)


unchanged(symmetric, general, systems, least_squares, ranks)
