import torch
from weighting import f

f(torch.randn(3) > 0, x)
