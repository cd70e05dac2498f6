from torch import nn


def make_blocks(n):
    return [nn.Linear(2, 2) for _ in range(n)]
