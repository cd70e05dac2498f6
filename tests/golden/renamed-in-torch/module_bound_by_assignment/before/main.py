import torch

F = torch.nn.functional
init = torch.nn.init


def enlarge(x, own):
    init.constant(x, 1)
    backend = torch.nn.functional
    if own:
        backend = own
    return F.upsample(x, 4), backend.upsample(x, 4)
