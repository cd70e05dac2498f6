import numpy as np
import torch
from torch import nn


def future(size):
    return torch.from_numpy(np.triu(np.ones((size, size)), 1)).byte()


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("allowed", torch.ones(8, 8, dtype=torch.uint8).tril())

    def forward(self, scores, n):
        hidden = ~self.allowed
        scores.masked_fill_(future(n).unsqueeze(0).bool(), -1e4)
        scores = scores.masked_fill(~self.allowed[:n, :n].bool(), -1e4)
        scores = scores.masked_fill(hidden, -1e4)
        return torch.masked_select(scores, (torch.cuda.ByteTensor(n, n).fill_(1) & (scores > 0)).bool())
