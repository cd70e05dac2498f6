import functorch
import torch
from numpy.linalg import norm, qr

x = torch.ones(2, 2)
print(norm(x), qr(x), x.norm(), torch.linalg.qr(x), range(2), functorch.vmap(print))

weight_norm = torch.nn.utils.weight_norm
if hasattr(torch.nn.utils.parametrizations, "weight_norm"):
    weight_norm = torch.nn.utils.parametrizations.weight_norm
