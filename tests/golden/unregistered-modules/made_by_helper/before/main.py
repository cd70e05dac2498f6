from blocks import make_blocks
from torch import nn


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = make_blocks(3)

    def forward(self, x):
        for l in self.layers:
            x = l(x)
        return x
