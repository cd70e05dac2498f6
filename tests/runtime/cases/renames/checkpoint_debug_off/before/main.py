import torch
from torch.utils.checkpoint import checkpoint

from recording import sample, unchanged


def passes():
    modes = []

    def block(x):
        modes.append(torch.is_grad_enabled())
        return x.sin()

    x = sample(3).requires_grad_()
    checkpoint(block, x, debug=False).sum().backward()
    yield x.grad, modes


unchanged(passes)
