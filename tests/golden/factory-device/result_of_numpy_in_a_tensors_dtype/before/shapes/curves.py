import scipy.special
import torch


def bessel(x):
    result = scipy.special.j0(x.detach().cpu().numpy())
    return torch.tensor(result, dtype=x.dtype)
