import torch
import torch.nn.functional as F

torch.manual_seed(0)


def attend(q, k, v):
    n = k.size(-2)
    alibi = 0.5 * torch.arange(n, device=q.device).float()[None]
    return F.scaled_dot_product_attention(q, k, v, attn_mask=alibi)


q = torch.randn(1, 1, 1, 8).bfloat16()
k = torch.randn(1, 1, 4096, 8).bfloat16()
print(attend(q, k, k).flatten()[:4].tolist())
