import torch
from torch import nn

model = nn.Sequential(nn.BatchNorm1d(2), nn.Linear(2, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
x = torch.randn(4, 2)


def train(net):
    net.eval()
    for _ in range(2):
        optimizer.zero_grad()
        net(x).sum().backward()
        optimizer.step()


@torch.no_grad()
def validate(net):
    net.eval()
    return net(x)


for epoch in range(2):
    train(model)
    validate(model)
assert model[0].num_batches_tracked == 0
