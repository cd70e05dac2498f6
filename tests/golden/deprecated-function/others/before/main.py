import functorch
import torch
from torch import nn

layers = nn.UpsamplingBilinear2d(scale_factor=2), nn.utils.weight_norm(nn.Linear(1, 1))
batched = functorch.vmap(functorch.grad(torch.sin))
torch.testing.assert_allclose(torch.ones(1), [1.0])
with torch.backends.cuda.sdp_kernel(enable_flash=False, enable_cudnn=False):
    pass
