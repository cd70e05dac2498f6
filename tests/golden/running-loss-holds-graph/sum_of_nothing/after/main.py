import torch
import torch.nn as nn

torch.manual_seed(0)
model = nn.Linear(4, 1)
opt = torch.optim.SGD(model.parameters(), lr=0.1)


def epoch(data, train):
    total = 0
    for objects in data:
        loss = sum(model(o).pow(2).sum() for o in objects)
        if train:
            opt.zero_grad()
            loss.backward()
            opt.step()
        total += loss.detach()
    return float(total)


print(epoch([[torch.randn(4)]], True), epoch([[torch.randn(4)], []], False))
