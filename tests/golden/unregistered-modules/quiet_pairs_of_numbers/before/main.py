from torch import nn
from torch.nn.modules.utils import _pair


class Branches(nn.Module):
    def __init__(self, paddings):
        super().__init__()
        self.paddings = [_pair(one) for one in paddings]

    def forward(self, x):
        return [nn.functional.pad(x, one) for one in self.paddings]
