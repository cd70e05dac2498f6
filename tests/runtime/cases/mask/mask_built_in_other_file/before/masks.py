import torch

def causal(size):
    seen = torch.ones(size, size).tril() == 1
    return seen.float().masked_fill(~seen, float("-inf")).masked_fill(seen, 0.0)
