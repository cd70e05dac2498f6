import torch
from torch import nn

from devices import GPU, assert_same


class Ramp(nn.Module):
    def forward(self, lengths):
        return lengths.float().unsqueeze(1) * torch.linspace(0, 1, 5)


model, lengths = Ramp(), torch.tensor([2, 3])
expected = model(lengths)
assert_same(model.to(GPU)(lengths.to(GPU)), expected)
