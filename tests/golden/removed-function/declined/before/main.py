import torch


def solve_all(a, b, options):
    packed, _ = torch.lstsq(b, a)
    yield packed[2:]
    yield torch.solve(b, a)
    yield torch.eig(a, True)
    yield torch.symeig(a, **options)
    yield map(torch.matrix_rank, a)
