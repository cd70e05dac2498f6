import torch
from profiling import count
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pool = nn.AvgPool1d(1)
        self.fc = nn.Linear(2, 2)

    def forward(self, x):
        return torch.cat([self.pool(x), self.pool(self.fc.weight)], 0)


if __name__ == "__main__":
    sample = torch.randn(1, 2)
    net = Net()
    print(net(sample).device)
    print(count(net))
