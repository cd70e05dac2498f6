import torch


class Double(torch.autograd.Function):
    def forward(self, x):
        return 2 * x

    def backward(self, grad):
        return 2 * grad


y = Double.apply(torch.ones(1)), Double().apply(torch.ones(1))
