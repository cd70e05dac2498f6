import torch
from torch import nn

from devices import GPU, assert_same


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)

    def forward(self, x):
        delta = torch.zeros(x.shape, requires_grad=True)
        self.fc(x + delta).sum().backward()
        return delta.grad


model = Net()
inputs = torch.randn(4, 3)
expected = model(inputs)
assert_same(model.to(GPU)(inputs.to(GPU)), expected)
