import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def forward(self, q):
        q = q.softmax(-1)
        return F.scaled_dot_product_attention(q, q, q, torch.zeros(8, 8))


low = torch.bfloat16
with torch.autocast(
    "cpu",
    dtype=low,
):
    out = Block()(torch.ones(1, 8, 8))
print(out, torch.finfo(torch.bfloat16))
assert out.dtype == torch.bfloat16
