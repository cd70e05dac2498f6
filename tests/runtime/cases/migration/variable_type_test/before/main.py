import torch
from torch.autograd import Variable


def repackage(h):
    if type(h) == Variable:
        return Variable(h.data)
    return tuple(repackage(part) for part in h)


_, state = torch.nn.LSTM(2, 3)(torch.ones(4, 1, 2))
for old, new in zip(state, repackage(state), strict=True):
    assert torch.equal(old, new) and old.requires_grad and not new.requires_grad
