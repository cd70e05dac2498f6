import torch

F = torch.nn.functional
init = torch.nn.init


def enlarge(x, own):
    init.constant_(x, 1)
    backend = torch.nn.functional
    if own:
        backend = own
    return F.interpolate(x, 4), backend.upsample(x, 4)
