import torch
from torch.testing import assert_allclose

from recording import unchanged


def verdicts():
    ones, nan = torch.ones(2), torch.tensor(float("nan"))
    pairs = (ones, ones + 5e-5), (ones, ones + 5e-4), (nan, nan), (ones, [1, 1]), (ones, ones.long()), (1.0, 2)
    for actual, expected in pairs:
        for check in (lambda: assert_allclose(actual, expected), lambda: assert_allclose(actual, expected, 0, 1e-3)):
            try:
                yield check()
            except AssertionError:
                yield "differs"


unchanged(verdicts)
