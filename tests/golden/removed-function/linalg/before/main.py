import torch


def decompose(a, b, upper):
    values, _ = torch.symeig(a)
    values, vectors = torch.symeig(a, True, upper)
    smallest = torch.symeig(a, upper=False).eigenvalues[0]
    pairs = torch.eig(a)[0]
    pairs, directions = torch.eig(a, eigenvectors=True)
    x, _ = torch.solve(b, a)
    y, factors = torch.solve(b, A=a)
    result = torch.solve(
        b,  # the loads
        a,
    )
    fit = torch.lstsq(b, a).solution[: a.size(1)]
    rank = torch.matrix_rank(a, 1e-3, symmetric=True)
    return values, vectors, smallest, pairs, directions, x, y, factors, result.solution, fit, rank


def methods(a: torch.Tensor, b):
    return (a.t() @ a).symeig(eigenvectors=True), torch.ones(2, 1).solve(a)[0], b.solve(a)
