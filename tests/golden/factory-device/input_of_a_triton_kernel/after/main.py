import torch
import triton


def scaled(kernel, x):
    out = torch.empty(4, device=x.device)
    factors = torch.ones(4, device=out.device)
    kernel[(triton.cdiv(4, 2),)](out, factors)
    return out
