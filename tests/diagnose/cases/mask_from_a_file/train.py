import io
import pickle

import torch
from torch.nn.functional import scaled_dot_product_attention


def preview(q, saved):
    mask = pickle.load(saved)
    return scaled_dot_product_attention(q, q, q, attn_mask=mask)


def attend(q, k, saved):
    bias = pickle.load(saved)
    return scaled_dot_product_attention(q, k, k, attn_mask=bias)


if __name__ == "__main__":
    stored = io.BytesIO(pickle.dumps(torch.zeros(4, 4, dtype=torch.float64)))
    attend(torch.ones(1, 2, 4, 8), torch.ones(1, 2, 4, 8), stored)
