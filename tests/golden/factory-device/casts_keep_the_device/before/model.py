import torch
from torch import nn


class Rotary(nn.Module):
    def forward(self, hidden, lengths):
        scale = torch.linspace(0, 1, hidden.size(1))
        return hidden, lengths.float().unsqueeze(1) * scale
