import torch.nn.functional as F


def attend(q, k, v, mask, additive):
    if additive:
        mask = mask.float()
    return F.scaled_dot_product_attention(q, k, v, attn_mask=mask.to(q.dtype) if mask is not None and mask.is_floating_point() else mask)
