from torch.nn.functional import scaled_dot_product_attention as sdpa


def attend(q, mask, batch):
    q = sdpa(q, q, q, mask.to(q.dtype) if mask is not None and mask.is_floating_point() else mask)
    return sdpa(q, q, q, batch.get("mask"))
