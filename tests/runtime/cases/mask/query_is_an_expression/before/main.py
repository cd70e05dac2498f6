import torch
import torch.nn.functional as F
from torch import nn

from checks import assert_close, by_hand, cuda_kernel_rules, future


def attend(queries, k, v):
    mask = nn.Transformer.generate_square_subsequent_mask(k.size(-2))
    return F.scaled_dot_product_attention(queries.pop(), k, v, mask)


q, k, v = torch.randn(3, 2, 2, 6, 8).bfloat16()
with cuda_kernel_rules():
    result = attend([q], k, v)
assert_close(result, by_hand(q, k, v, future(6)), torch.bfloat16)
