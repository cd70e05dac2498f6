import torch

from checks import same


class Scale(torch.autograd.Function):
    def __init__(self, factor):
        self.factor = factor

    def forward(self, x):
        return self.factor * x

    def backward(self, gradient):
        return self.factor * gradient


same(Scale(2.0)(torch.ones(1)), [2])
