import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

layers = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True), nn.utils.parametrizations.weight_norm(nn.Linear(1, 1))
batched = torch.func.vmap(torch.func.grad(torch.sin))
torch.testing.assert_close(torch.ones(1), torch.as_tensor([1.0]), rtol=1e-4, atol=1e-5, equal_nan=True, check_dtype=False)
with sdpa_kernel([SDPBackend.MATH, SDPBackend.EFFICIENT_ATTENTION]):
    pass
