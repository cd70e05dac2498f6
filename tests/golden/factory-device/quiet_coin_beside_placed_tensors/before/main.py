import torch
from torch import nn


class Sampler(nn.Module):
    def draw(self, like):
        steps = torch.ones(4, device=like.device)
        if torch.rand(1) > 0.5:
            steps = -steps
        return steps
