import torch
import torch.nn.functional as F
from torch import nn


def summed(model, loader):
    total = 0
    for x, y in loader:
        total += F.cross_entropy(model(x), y)
    (total / 2).backward()


def numbers(model, loader):
    total = 0
    for x in loader:
        loss = model(x)
        loss.backward()
        total += loss.item()
        loss = loss.detach()
        total += loss
    print(total)


def validate(model, loader):
    model.eval()
    total = 0
    for x, y in loader:
        total += F.cross_entropy(model(x), y)
    print(total)


with torch.no_grad():
    validate(nn.Linear(2, 2), [])
summed(nn.Linear(2, 2), [])
