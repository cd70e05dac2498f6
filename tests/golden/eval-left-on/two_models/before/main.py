import torch
from torch import nn

g = nn.Linear(2, 2)
h = nn.Linear(2, 2)
opt = torch.optim.SGD([*g.parameters(), *h.parameters()], lr=1)


def score(a, b):
    a.eval()
    b.eval()
    with torch.no_grad():
        return b(a(v))


for e in range(3):
    for x in data:
        h(g(x)).sum().backward()
        opt.step()
    score(g, h)
