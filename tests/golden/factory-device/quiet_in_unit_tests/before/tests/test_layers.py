import torch

from layers import shifted


def test_shifted(sample):
    assert torch.equal(shifted(sample), torch.arange(3.0))
