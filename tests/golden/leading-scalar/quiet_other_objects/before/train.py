import re

import numpy as np
import torch


class Tally:
    def add_(self, key, amount): ...


def update(x, y, table, pattern, tally):
    table.add(x, y)
    tally.add_(1, x)
    pattern.sub(x, y)
    return torch.add(2, x), x.add_(y, alpha=2), np.add(x, 2, y), re.sub(x, y, y), torch.addmm(x, y, y)
