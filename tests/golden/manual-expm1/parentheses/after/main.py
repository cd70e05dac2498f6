import torch


def steps(h, scale):
    yield scale * torch.expm1(h), torch.expm1(h).sum(), abs(torch.expm1(h))
    yield scale * (torch.expm1(h))
    return(torch.expm1(h)) / h
