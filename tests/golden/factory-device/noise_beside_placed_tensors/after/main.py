import torch
from torch import nn


class Sampler(nn.Module):
    def draw(self, like):
        steps = torch.ones(4, device=like.device)
        state = torch.randn(4, 8, device=like.device)
        return state, steps
