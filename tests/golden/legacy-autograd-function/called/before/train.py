from torch.autograd import Function


class Reverse(Function):
    def __init__(self, scale):
        self.scale = scale

    def forward(self, x):
        return x.view_as(x)

    def backward(self, grad):
        return -self.scale * grad


class Decode(Function):
    def __init__(self, limit):
        self.limit = limit

    def forward(self, x):
        return x[: self.limit]


def reverse(x):
    return Reverse(1.0)(x)
