import torch
import torch.nn.functional as F
import xformers.ops as xops
from torch import nn


def future(size):
    return torch.zeros(size, size).masked_fill(torch.ones(size, size).triu(1) == 1, -torch.inf)


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerDecoderLayer(8, 2)
        self.norm = nn.LayerNorm(8)
        self.attend = nn.MultiheadAttention(8, 2)

    def forward(self, x, memory, keep):
        x = self.layer(x, memory, future(len(x)))
        x = self.attend(self.norm(x), memory, memory, attn_mask=future(len(x)))[0]
        x = F.scaled_dot_product_attention(x.transpose(0, 1), x.clone(), x.clone(), future(3))
        padding = torch.zeros(keep.shape)
        padding[keep == 0] = -1e9
        x = F.scaled_dot_product_attention(x, x, x, padding)
        x = F.scaled_dot_product_attention(x, x, x, torch.where(keep, 0.0, -1e4))
        x = F.scaled_dot_product_attention(x, x, x, torch.ones(3, 3, dtype=torch.long).tril())
        x = xops.memory_efficient_attention(x, x, x, attn_bias=future(3))
        return torch.baddbmm(future(3), x, x.mT)


Decoder().to(dtype=torch.bfloat16)
