import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x if self.training else x.softmax(1)


def losses(logits, other, y):
    yield F.cross_entropy(F.log_softmax(logits, 1), y)
    yield F.cross_entropy(logits, other.softmax(1))
    yield F.cross_entropy(logits.softmax(1).log(), y)
    yield F.binary_cross_entropy(logits.sigmoid(), y)
    yield F.cross_entropy(Net()(logits), y)
