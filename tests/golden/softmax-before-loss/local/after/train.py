import torch
import torch.nn.functional as F
from torch import nn


def inline(model, x, y):
    return F.cross_entropy(model(x), y)


def only_for_the_loss(model, x, y):
    out = model(x)
    return nn.CrossEntropyLoss()(out.view(-1, 3), y)


def shared(model, x, y):
    bce = nn.BCEWithLogitsLoss()
    logits = model(x)
    probs = torch.sigmoid(logits)
    return bce(logits, y), probs > 0.5


def overwritten(out, y):
    logits = out
    out = F.softmax(logits, dim=1)
    return F.cross_entropy(logits, y), out
