import torch
import torch.nn.functional as F


def attend(q, k, v):
    size = q.size(-2)
    future = torch.full((size, size), float("-inf"), device=q.device).triu(1)
    return F.scaled_dot_product_attention(q, k, v, attn_mask=future)
