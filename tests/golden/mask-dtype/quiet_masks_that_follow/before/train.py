import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("future", torch.full((8, 8), float("-inf")).triu(1))

    def forward(self, q, dtype):
        own = torch.zeros(8, 8)
        if own.dtype != q.dtype:
            own = own.type_as(q)
        for mask in (self.future[:4], own, torch.zeros(8, 8, dtype=dtype), q.new_zeros(8, 8), own < 0):
            q = F.scaled_dot_product_attention(q, q, q, mask)
        wide = q.float()
        q = F.scaled_dot_product_attention(wide, wide, wide, torch.zeros(8, 8))
        with torch.autocast("cuda"):
            return F.scaled_dot_product_attention(q, q, q, torch.zeros(8, 8))


Block().half()
