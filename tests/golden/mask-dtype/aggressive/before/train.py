from torch.nn.functional import scaled_dot_product_attention as sdpa


def attend(q, mask, batch):
    q = sdpa(q, q, q, mask)
    return sdpa(q, q, q, batch.get("mask"))
