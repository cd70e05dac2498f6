import torch
from layers import clones
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.copies = clones(nn.Linear(2, 2), 2)
        self.stack = [nn.Linear(2, 2)] + [nn.Linear(2, 2) for _ in range(2)]
        self.add_heads()

    def add_heads(self):
        self.heads = {task: nn.Linear(2, 1) for task in ("age", "size")}

    def forward(self, x):
        for layer in self.copies:
            x = layer(x)
        for layer in self.stack:
            x = layer(x)
        return self.heads["age"](x) + self.heads["size"](x)


net = Net()
net(torch.ones(1, 2)).sum().backward()
trained = [p for p in net.parameters() if p.grad is not None]
assert len(trained) == 14, f"{len(trained)} parameters are registered"
