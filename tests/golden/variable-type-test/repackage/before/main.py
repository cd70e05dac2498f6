import torch
from torch.autograd import Variable


def repackage(h):
    if type(h) == Variable:
        return h.detach()
    return tuple(repackage(part) for part in h)


def as_array(x):
    return x if type(x) is not torch.autograd.Variable else x.numpy()
