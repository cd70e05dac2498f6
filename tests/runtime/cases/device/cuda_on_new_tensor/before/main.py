import torch
from torch import nn

from devices import SECOND_GPU, assert_same


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)

    def forward(self, x):
        return self.fc(x) + torch.ones(3).cuda()


model = Net()
inputs = torch.randn(4, 3)
expected = model.fc(inputs) + 1
assert_same(model.to(SECOND_GPU)(inputs.to(SECOND_GPU)), expected, SECOND_GPU)
