import torch
from torch.autograd import Variable


def wrap(x, mask=None, bias=None):
    bias = Variable(bias) if bias is not None else None
    return isinstance(x, Variable), Variable(mask), bias, torch.autograd.Variable(x)


wrap(torch.ones(1))
