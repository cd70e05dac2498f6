import torch
from torch import nn


class Encoder(nn.Module):
    def __init__(self, width=16):
        super().__init__()
        self.words = nn.Embedding(50, width)
        self.places = nn.Embedding(8, width)
        self.attend = nn.MultiheadAttention(width, 2, batch_first=True)
        self.register_buffer("place_ids", torch.arange(8))

    def forward(self, tokens):
        x = self.words(tokens) + self.places(self.place_ids)
        future = torch.full((8, 8), -torch.inf, device=x.device).triu(1)
        x, _ = self.attend(x, x, x, attn_mask=future)
        return x.mean(1)


class MatchLoss(nn.Module):
    def forward(self, left, right):
        scores = left @ right.T
        targets = torch.arange(len(scores))
        return nn.functional.cross_entropy(scores, targets)
