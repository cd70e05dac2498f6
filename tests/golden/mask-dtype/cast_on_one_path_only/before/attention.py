import torch.nn.functional as F


def attend(q, k, v, mask, additive):
    if additive:
        mask = mask.float()
    return F.scaled_dot_product_attention(q, k, v, attn_mask=mask)
