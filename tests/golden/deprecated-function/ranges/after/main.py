import torch
import math


def ranges(x, n, step):
    yield torch.arange(0.0, len(x)), torch.arange(1.0, x.size(0) + 1, 2), torch.arange(5.0, -1, -1)
    yield torch.arange(0.0, int(n) + 1), torch.arange(5.0, math.ceil(n) - 1, -1), torch.arange(len(x), 10, dtype=torch.get_default_dtype()), torch.arange(0, 4, dtype=torch.long)
    yield torch.arange(0, 1.05, 0.1), torch.arange(1, 1 + (int((n - 1) / step + 1) - 0.5) * step, step), torch.range(next(x), n)
