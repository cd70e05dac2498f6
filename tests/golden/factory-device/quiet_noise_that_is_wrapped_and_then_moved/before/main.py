import torch


class Noise(torch.Tensor):
    pass


def first_noise(size, device):
    noise = Noise(torch.randn(size, 8))
    return noise.to(device)
