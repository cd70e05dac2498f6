import torch.nn.functional as F


def double(x):
    return F.upsample_bilinear(x, scale_factor=2)
