import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.layer = nn.Linear(2, 2)
        self.table = torch.eye(2)
        self.table.to(device)
        self.scale = nn.Parameter(torch.ones(2))
        self.scale.to(device)

    def forward(self, x):
        return self.layer(x)


def train(loader, device):
    model = Net(device)
    model.to(device)
    for x, y in loader:
        x.to(device)  # to the GPU
        y.cuda()
        F.cross_entropy(model(x), y).backward()


def annotated(x: torch.Tensor):
    x.half()
    return x


def each(device):
    for tensor in [torch.ones(1), torch.zeros(1)]:
        tensor.to(device)
