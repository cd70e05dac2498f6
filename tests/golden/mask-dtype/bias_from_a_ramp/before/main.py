import torch
import torch.nn.functional as F

torch.manual_seed(0)


def attend(q):
    bias = torch.linspace(0, 200, q.size(-2), device=q.device)[None]
    return F.scaled_dot_product_attention(q, q, q, attn_mask=bias)


print(attend(torch.randn(1, 2, 300, 8).bfloat16()).float().sum().item())
