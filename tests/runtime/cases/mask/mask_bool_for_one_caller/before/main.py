import torch
import torch.nn.functional as F

from checks import assert_close, by_hand, cuda_kernel_rules, future


def attend(q, k, v, **options):
    mask = options.get("mask")
    if mask is None:
        mask = torch.full((6, 6), float("-inf")).triu(1)
    return F.scaled_dot_product_attention(q, k, v, attn_mask=mask)


q, k, v = torch.randn(3, 2, 2, 6, 8).bfloat16()
with cuda_kernel_rules():
    assert_close(attend(q, k, v), by_hand(q, k, v, future(6)), torch.bfloat16)
    assert_close(attend(q, k, v, mask=~future(6)), by_hand(q, k, v, future(6)), torch.bfloat16)
