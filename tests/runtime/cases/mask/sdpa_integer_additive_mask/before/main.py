import torch
import torch.nn.functional as F

from checks import assert_close, by_hand, future

def attend(q, k, v):
    size = q.size(-2)
    bias = (1 - torch.ones(size, size, dtype=torch.long).tril()) * -10000
    return F.scaled_dot_product_attention(q, k, v, attn_mask=bias)


q, k, v = torch.randn(3, 2, 2, 6, 8)
assert_close(attend(q, k, v), by_hand(q, k, v, future(6)), torch.float32)
