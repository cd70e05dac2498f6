import torch
from torch.autograd import Variable


def wrap(x, mask=None, bias=None):
    bias = bias.detach() if bias is not None else None
    return isinstance(x, Variable), Variable(mask), bias, x.detach()


wrap(torch.ones(1))
