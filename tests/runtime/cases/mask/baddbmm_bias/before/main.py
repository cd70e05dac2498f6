import torch

from checks import assert_close, by_hand, future


def attend(q, k, v):
    mask = torch.full((6, 6), float("-inf")).triu(1)
    scores = torch.baddbmm(mask, q, k.transpose(1, 2), alpha=8**-0.5)
    return scores.softmax(-1) @ v


q, k, v = torch.randn(3, 2, 6, 8).to(torch.bfloat16)
assert_close(attend(q, k, v), by_hand(q, k, v, future(6)), torch.bfloat16)
