import torch

from checks import same


def in_place(q, k, mask):
    scores = q @ k
    scores.masked_fill_(mask, -1e9)
    return scores.softmax(-1)


def indexed(q, k, mask):
    scores = q @ k
    scores[mask] = -1e9
    return scores.softmax(-1)


def unnamed(q, k, mask):
    return (q @ k).masked_fill(mask, -1e9).softmax(-1)


def chosen(q, k, mask):
    scores = q @ k
    return torch.where(mask, -1e9, scores).softmax(-1)


def wrapped(q, k, mask):
    scores = q @ k
    return torch.where(~mask, scores, torch.tensor(-1e9)).softmax(-1)


padding = torch.tensor([[False, True], [True, True]])
for attend in (in_place, indexed, unnamed, chosen, wrapped):
    for dtype in (torch.float64, torch.float32, torch.float16):
        weights = attend(torch.randn(2, 2).to(dtype), torch.randn(2, 2).to(dtype), padding)
        same(weights, torch.tensor([[1.0, 0.0], [0.5, 0.5]], dtype=dtype))
