import torch
from torch import nn


class OneHot(nn.Module):
    def forward(self, logits):
        return torch.eye(5, device=logits.device)[logits.argmax(-1)]
