from torch.autograd import Function as Fn


class R(Fn):
    def forward(self, x):
        return x

    def backward(self, g):
        return -g


R()(x)
