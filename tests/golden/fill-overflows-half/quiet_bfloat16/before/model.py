import torch


def attend(q, k, mask):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        return (q @ k).masked_fill(mask, -1e9).softmax(-1)
