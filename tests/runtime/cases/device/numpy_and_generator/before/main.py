import numpy as np
import torch
from torch import nn

from devices import GPU, assert_same


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)

    def forward(self, x):
        source = torch.Generator().manual_seed(0)
        gain = torch.from_numpy(np.ones(3, dtype="float32"))
        return self.fc(x) * gain + torch.randn(3, generator=source)


model = Net()
inputs = torch.randn(4, 3)
expected = model(inputs)
assert_same(model.to(GPU)(inputs.to(GPU)), expected)
