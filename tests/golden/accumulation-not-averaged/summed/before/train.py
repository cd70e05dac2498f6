import torch
import torch.nn.functional as F
from torch import nn


def train(model, optimizer, loader, steps):
    for i, (x, y) in enumerate(loader):
        loss = F.cross_entropy(model(x / 255), y)
        loss.backward()
        if (i + 1) % steps == 0:
            optimizer.step()
            optimizer.zero_grad()
