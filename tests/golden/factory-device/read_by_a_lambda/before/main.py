import torch
from torch import nn


def pick(table, steps):
    return table.gather(-1, steps)


class Blur(nn.Module):
    def __init__(self, levels):
        super().__init__()
        keep = lambda name, value: self.register_buffer(name, value)
        keep("levels", levels)

    def fade(self, x, steps):
        return pick(self.levels, steps) * x

    def fade_both(self, first, second, step):
        steps = torch.full((first.shape[0],), step)
        return list(map(lambda x: self.fade(x, steps), (first, second)))
