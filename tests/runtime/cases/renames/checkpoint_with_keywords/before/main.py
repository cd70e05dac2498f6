import torch
from torch.utils.checkpoint import checkpoint

from checks import same

x = torch.tensor([1.0, 2.0], requires_grad=True)
checkpoint(torch.pow, x, exponent=3).sum().backward()
same(x.grad, [3, 12])
