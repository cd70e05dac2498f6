import torch
from torch import nn


class Noisy(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(3, 3)

    def forward(self, x, extra):
        hidden = self.net(x)
        a = torch.randn(3).to(hidden.device, non_blocking=True)
        b = torch.ones(3).to(hidden.device)
        c = torch.zeros(3, device=hidden.device)
        return hidden + a + b + c + extra.to(self.net.weight.device)

    def guarded(self, x):
        ones = torch.ones(3)
        return x + (ones.cuda() if x.is_cuda else ones)
