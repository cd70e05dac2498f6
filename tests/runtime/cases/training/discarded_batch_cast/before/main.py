import torch
from torch import nn

from checks import make_batches, same


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 3)

    def forward(self, x):
        return self.layer(x)


model = Net()
model.double()
for x, y in make_batches():
    x.double()
    same(model(x), x.to(torch.float64) @ model.layer.weight.T + model.layer.bias)
