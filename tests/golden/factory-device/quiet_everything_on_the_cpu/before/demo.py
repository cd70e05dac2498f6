import torch
from torch import nn


def otherwise(value, make):
    return make() if value is None else value


class Denoiser(nn.Module):
    def forward(self, x, hint=None):
        hint = otherwise(hint, lambda: torch.zeros_like(x))
        return torch.cat((hint, x), 1)


def contrast(a, b):
    size, device = a.size(0), a.device
    return a @ b.T - torch.eye(size, device=device)


if __name__ == "__main__":
    model = Denoiser()
    model(torch.randn(2, 3))
    contrast(torch.ones(2, 3), torch.ones(2, 3))
