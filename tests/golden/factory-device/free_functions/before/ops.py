import torch


def within(lengths, longest):
    return torch.arange(longest).unsqueeze(0) < lengths.unsqueeze(1)


def indicators(labels: torch.Tensor, count):
    return torch.eye(count)[labels]


def jitter(x, scale):
    return x * scale + torch.randn(x.shape)


def already_there(depths: torch.Tensor):
    return torch.Tensor(depths + 1) * depths.softmax(0)
