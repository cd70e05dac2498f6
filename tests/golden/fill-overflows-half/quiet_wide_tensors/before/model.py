import torch


def attend(model, q, k, mask, ids):
    model.half()
    scores = q @ k
    yield scores.float().masked_fill(mask, -1e9).softmax(-1)
    yield scores.masked_fill(mask, float("-inf")).softmax(-1)
    yield scores.masked_fill(mask, -1e4).softmax(-1)
    yield torch.zeros(3).masked_fill(mask, -1e9).softmax(-1)
    yield ids.masked_fill(mask, 100000)
    if scores.dtype == torch.float32:
        yield scores.masked_fill(mask, -1e9).softmax(-1)
