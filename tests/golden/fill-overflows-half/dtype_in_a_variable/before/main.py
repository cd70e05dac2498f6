import torch


def attend(s, m):
    return s.masked_fill(m, -1e9).softmax(-1)


for dtype in (torch.float32, torch.float16):
    attend(torch.randn(2, 2, dtype=dtype), m)
