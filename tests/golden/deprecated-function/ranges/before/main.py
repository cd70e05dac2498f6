import torch


def ranges(x, n, step):
    yield torch.range(0, len(x) - 1), torch.range(1, x.size(0), 2), torch.range(5, 0, -1)
    yield torch.range(0, n), torch.range(5, n, -1), torch.range(len(x), 9), torch.range(0, 3, dtype=torch.long)
    yield torch.range(0, 1, 0.1), torch.range(1, n, step), torch.range(next(x), n)
