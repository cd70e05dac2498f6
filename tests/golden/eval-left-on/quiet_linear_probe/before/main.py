import torch
from torch import nn

model = nn.Linear(2, 2)
opt = torch.optim.SGD(model.parameters(), lr=1)


def train(model, opt):
    model.eval()
    for x in data:
        model(x).sum().backward()
        opt.step()


def val(model):
    model.eval()
    with torch.no_grad():
        return model(x)


for epoch in range(3):
    train(model, opt)
    val(model)
