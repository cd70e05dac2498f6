import torch
from torch import nn

from recording import sample, unchanged, watch

watch(torch, "svd", "norm")
square, loads = sample(3, 3) + 9 * torch.eye(3), sample(3, 2)


def named_results():
    factors = torch.svd(sample(4, 2), some=False)
    yield factors.U, factors.S, factors.V, factors[2].t(), factors[-1]


def nuclear_norms():
    yield torch.norm(square, "nuc"), torch.norm(square, p="nuc", dim=None, keepdim=True)
    yield torch.norm(sample(2, 3, 4), "nuc", (0, 2), dtype=torch.float64)


def keywords():
    lower, length, steps = torch.empty(0), torch.empty(0), torch.empty(0, dtype=torch.long)
    torch.cholesky(input=square, out=lower)
    torch.norm(input=loads, dim=0, out=length)
    torch.range(start=1, end=7, step=3, out=steps)
    yield lower, length, steps, torch.lu(A=square, pivot=True)


def methods():
    layer = nn.Identity()
    output = layer(square)
    yield output.qr(some=False), output.cholesky(True), output.lu()
    yield loads.lu_solve(*square.lu()), loads.triangular_solve(square, upper=False)[0]


unchanged(named_results, nuclear_norms, keywords, methods)
