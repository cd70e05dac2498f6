import torch


def draw(axes, values):
    values = values - torch.ones(len(values), device=values.device)
    (line,) = axes.plot(torch.arange(len(values)), values.cpu())
    return line
