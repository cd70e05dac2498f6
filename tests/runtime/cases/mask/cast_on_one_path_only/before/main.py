import pickle

import torch
import torch.nn.functional as F

from checks import by_hand, cuda_kernel_rules, future


def attend(q, mask, additive):
    if additive:
        mask = mask.float()
    return F.scaled_dot_product_attention(q, q, q, attn_mask=mask)


q = torch.randn(1, 2, 5, 8).half()
hidden = future(5)
masks = pickle.loads(pickle.dumps([~hidden, torch.zeros(5, 5).masked_fill(hidden, float("-inf"))]))
with cuda_kernel_rules():
    for mask in masks:
        result = attend(q, mask, mask.is_floating_point())
        assert (result.float() - by_hand(q, q, q, hidden)).abs().max() < 0.01
