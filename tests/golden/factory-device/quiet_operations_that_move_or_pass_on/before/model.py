import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Aligner(nn.Module):
    def __init__(self):
        super().__init__()
        self.ctc = nn.CTCLoss()

    def loss(self, scores, frames, lengths):
        targets = torch.arange(1, scores.size(2)).unsqueeze(0)
        return self.ctc(scores.log_softmax(2), targets, frames, lengths)

    def forward(self, x):
        angles = torch.linspace(0, 1, x.size(1))
        return checkpoint(self.rotate, x.contiguous(), angles, use_reentrant=False)

    def rotate(self, x, angles):
        return x * angles.to(x.device)
