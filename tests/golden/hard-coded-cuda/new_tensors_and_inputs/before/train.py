import torch
from torch import nn


class Noisy(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(3, 3)

    def forward(self, x, extra):
        hidden = self.net(x)
        a = torch.randn(3).cuda(non_blocking=True)
        b = torch.ones(3).to("cuda:0")
        c = torch.zeros(3, device="cuda")
        return hidden + a + b + c + extra.cuda()

    def guarded(self, x):
        ones = torch.ones(3)
        return x + (ones.cuda() if x.is_cuda else ones)
