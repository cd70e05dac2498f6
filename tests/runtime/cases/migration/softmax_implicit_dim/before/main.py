import math
import warnings

import torch
import torch.nn.functional as F
from torch import nn

from checks import same

warnings.filterwarnings("error", message="Implicit dimension choice")


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Flatten(), nn.LogSoftmax())

    def forward(self, x):
        return self.layers(x)


same(F.softmax(torch.zeros(4)), [0.25] * 4)
same(F.softmax(torch.zeros(2, 4)), torch.full((2, 4), 0.25))
same(F.softmax(torch.zeros(2, 4, 5)), torch.full((2, 4, 5), 0.5))
same(F.softmin(torch.zeros(2, 4, 5).unsqueeze(3)), torch.full((2, 4, 5, 1), 0.25))
same(Head()(torch.zeros(3, 2, 4)), torch.full((3, 8), -math.log(8)))
