import torch
from torch import nn


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 1)

    def learn(self, rows):
        self.fc(torch.tensor([row for row in rows])).sum().backward()
