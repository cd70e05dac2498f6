import torch


def steps(h, scale):
    yield scale * (torch.exp(h) - 1.0), (torch.exp(h) - 1).sum(), abs(torch.exp(h) - 1)
    yield scale * (torch.exp(h)
                   - 1)
    return(torch.exp(h) - 1) / h
