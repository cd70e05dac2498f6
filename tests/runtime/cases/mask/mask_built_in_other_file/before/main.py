import torch
import torch.nn.functional as F
from masks import causal

from checks import assert_close, by_hand, cuda_kernel_rules, future

def attend(q, k, v, causal_only=True):
    return F.scaled_dot_product_attention(query=q, key=k, value=v, attn_mask=causal(6) if causal_only else None)


q, k, v = torch.randn(3, 2, 2, 6, 8).bfloat16()
with cuda_kernel_rules():
    assert_close(attend(q, k, v), by_hand(q, k, v, future(6)), torch.bfloat16)
    assert_close(attend(q, k, v, False), by_hand(q, k, v), torch.bfloat16)
