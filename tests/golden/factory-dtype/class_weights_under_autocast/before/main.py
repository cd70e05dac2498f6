import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 3)

    def forward(self, x, y):
        logits = self.fc(x)
        weight = torch.tensor([0.1, 0.37, 2.71], device=logits.device)
        return F.cross_entropy(logits, y, weight=weight)


def train():
    net = Net()
    with torch.autocast("cpu"):
        print(net(torch.randn(6, 4), torch.tensor([0, 1, 2, 0, 1, 2])).item())


def export():
    m = Net().half()
    return m(torch.randn(6, 4).half(), torch.tensor([0, 1, 2, 0, 1, 2]))


train()
