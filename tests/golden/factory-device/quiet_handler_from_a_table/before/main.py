import torch


def report(handlers, x):
    out = torch.empty(4, device=x.device)
    factors = torch.ones(4)
    handlers["log"](out, factors)
    return out
