import torch


def double(decoder):
    return decoder.upsample_bilinear(torch.ones(1))
