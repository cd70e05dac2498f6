import torch
from torch import nn


class M(nn.Module):
    def forward(self, x):
        return torch.sigmoid(self.fc(x))


def fit(model, objective):
    objective(model(x), y).backward()


fit(M(), nn.BCEWithLogitsLoss())
