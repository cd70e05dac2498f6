import torch
import torch.nn.functional as F
from torch import nn


def inline(model, x, y):
    return F.cross_entropy(F.softmax(model(x), dim=1), y)


def only_for_the_loss(model, x, y):
    out = model(x)
    out = out.softmax(1)
    return nn.CrossEntropyLoss()(out.view(-1, 3), y)


def shared(model, x, y):
    bce = nn.BCEWithLogitsLoss()
    probs = torch.sigmoid(model(x))
    return bce(probs, y), probs > 0.5


def overwritten(out, y):
    out = F.softmax(out, dim=1)
    return F.cross_entropy(out, y), out
