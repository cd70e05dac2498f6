import torch

from recording import sample, unchanged, watch

watch(torch, "svd", "norm", "ger")
lopsided, tall, loads = sample(3, 3) + 9 * torch.eye(3), sample(4, 2), sample(3, 2)


def factorisations():
    for flag in (True, False):
        yield torch.cholesky(lopsided, flag), lopsided.cholesky(upper=flag), torch.qr(tall, some=flag)
        u, s, v = torch.svd(tall, flag)
        yield u, s, v
    yield torch.qr(tall).R, torch.svd(tall).V, torch.svd(tall)[0], torch.svd(tall, compute_uv=False)[1]
    u, s, v = torch.svd(torch.complex(lopsided, lopsided.t()))
    yield u, s, v
    yield torch.lu(lopsided), torch.lu(torch.zeros(2, 2)), torch.lu(torch.ones(2, 2), get_infos=True)


def systems():
    factors, pivots = torch.lu(lopsided)
    yield torch.lu_solve(loads, factors, pivots), torch.lu_solve(loads, *torch.lu(lopsided))
    for flag in (True, False):
        yield torch.triangular_solve(loads, lopsided, flag).solution
        solution, _ = torch.triangular_solve(loads, lopsided, upper=flag, transpose=True, unitriangular=True)
        yield solution
    yield torch.triangular_solve(loads, lopsided)[0]


def product(*matrices):
    return torch.chain_matmul(*matrices)


def products():
    yield torch.chain_matmul(lopsided, lopsided, loads), torch.chain_matmul(loads)
    yield product(loads), product(lopsided, loads), torch.ger(sample(2), sample(3))


def norms():
    cube = sample(2, 3, 4)
    yield torch.norm(cube), torch.norm(lopsided, 2), torch.norm(cube, "fro", (1, 2), True)
    yield torch.norm(cube, p=1, dim=(0, 1)), torch.norm(cube, float("inf"), -1), torch.norm(cube, p=0)
    yield torch.norm(cube, p=None, keepdim=True), torch.norm(cube, dim=1, dtype=torch.float64)
    zero = torch.zeros(2, requires_grad=True)
    yield torch.autograd.grad(torch.norm(zero), zero)


def ranges():
    for end in (3, 3.5, torch.tensor(4)):
        yield torch.range(1, end), torch.range(-2, end, 2), torch.range(9, end, -2)
    for step in (0.1, 0.25, 0.3, 1):
        yield torch.range(0, 1, step), torch.range(0.7, 2.8, step)
    yield torch.range(0, 1, 0.1), torch.range(0, 0.3, 0.1), torch.range(1, -1, -0.4), torch.range(0.5, 3)
    yield torch.range(len(tall), 6), torch.range(0, tall.size(0) - 1), torch.range(0, 2.5, dtype=torch.long)
    torch.set_default_dtype(torch.float64)
    yield torch.range(0, 2), torch.range(len(tall), 6)


unchanged(factorisations, systems, products, norms, ranges)
