import torch
import torch.nn.functional as F
from torch import nn


class Pair(nn.Module):
    def forward(self, guess, truth):
        return F.l1_loss(guess, truth) / guess.size(0), F.mse_loss(guess, truth)


def hits(scores, labels):
    return [scores.eq(labels).view(-1).float().sum(0)]


def train(model, criterion, batches):
    total = 0
    for inputs, labels in batches:
        outputs = model(inputs)
        first, second = criterion(outputs, labels)
        loss = first + 0.5 * second
        (top,) = hits(outputs, labels)
        total += loss.data[0]
        print(first.data.cpu().numpy()[0], (first + second).cpu().data[0], top[0], outputs[0])
        print(second.data[0].item())


train(torch.hub.load("a", "b"), Pair(), [])
