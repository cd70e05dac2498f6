from torch import nn

from network import Net


def step(model, criterion, x, y):
    score, _ = model(x)
    criterion(score.squeeze(1), y).backward()


step(Net(), nn.BCEWithLogitsLoss(), 1, 2)
