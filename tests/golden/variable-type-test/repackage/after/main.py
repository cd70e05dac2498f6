import torch


def repackage(h):
    if isinstance(h, torch.Tensor):
        return h.detach()
    return tuple(repackage(part) for part in h)


def as_array(x):
    return x if not isinstance(x, torch.Tensor) else x.numpy()
