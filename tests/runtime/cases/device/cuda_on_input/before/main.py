import torch
from torch import nn

from devices import SECOND_GPU, assert_same


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)

    def forward(self, x):
        x = x.cuda()
        return self.fc(x)


model = Net()
inputs = torch.randn(4, 3)
expected = model.fc(inputs)
assert_same(model.to(SECOND_GPU)(inputs), expected, SECOND_GPU)
