import torch
from torch import nn

from checks import assert_close, heads_by_hand

layer = nn.MultiheadAttention(8, 2, batch_first=True).half()
x = torch.randn(2, 4, 8).half()
padded = torch.tensor([[False, False, True, True], [True] * 4])
mask = torch.zeros(2, 4)
mask[padded] = -1e9
result, _ = layer(x, x, x, mask)
assert result.isfinite().all()
assert_close(result[:1], heads_by_hand(layer, x[:1], padded[0]), torch.float16)
