import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(2, 2))

    def forward(self, x):
        return x @ self.weight


def train(model, dataset):
    for x, y in DataLoader(dataset):
        F.cross_entropy(model(x), y).backward()


for model in [Net(), Net()]:
    train(model, TensorDataset(torch.ones(2, 2), torch.tensor([0, 1])))
