import torch
from torch import nn


def score(net):
    was = net.training
    net.eval()
    try:
        with torch.no_grad():
            return net(v)
    finally:
        net.train(was)


model = nn.Linear(2, 2)
opt = torch.optim.SGD(model.parameters(), lr=1)
for e in range(3):
    for x in data:
        model(x).sum().backward()
        opt.step()
    score(model)
