import argparse

import torch
from torch import nn


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 1)

    def forward(self, x):
        x = x - x.mean(1, keepdim=True)
        x /= torch.var(x, dim=1, keepdim=True).sqrt()
        return self.fc(x)


parser = argparse.ArgumentParser()
parser.add_argument("--batch", type=int, default=2)
args = parser.parse_args()
model = Forecaster()
model(torch.rand(args.batch, 4) + args.batch).sum().backward()
