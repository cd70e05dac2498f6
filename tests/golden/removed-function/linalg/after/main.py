import torch


def decompose(a, b, upper):
    values = torch.linalg.eigvalsh(a, UPLO="U")
    values, vectors = torch.linalg.eigh(a, UPLO="U" if upper else "L")
    smallest = torch.linalg.eigvalsh(a, UPLO="L")[0]
    pairs = torch.view_as_real(torch.linalg.eigvals(a))
    pairs, directions = torch.linalg.eig(a)
    directions = torch.where(pairs.imag < 0, -directions.imag, directions.real)
    pairs = torch.view_as_real(pairs)
    x = torch.linalg.solve(a, b)
    y, factors = torch.linalg.solve(a, b), torch.linalg.lu_factor(a).LU
    result = torch.linalg.solve(
        a,
        b,  # the loads
    )
    fit = torch.linalg.lstsq(a, torch.column_stack([b])).solution[: a.size(1)]
    rank = torch.linalg.matrix_rank(a, atol=1e-3, hermitian=True)
    return values, vectors, smallest, pairs, directions, x, y, factors, result, fit, rank


def methods(a: torch.Tensor, b):
    return torch.linalg.eigh(a.t() @ a, UPLO="U"), torch.linalg.solve(a, torch.ones(2, 1)), b.solve(a)
