import torch
from torch import nn


def rows(outputs, labels, dataset, unknown):
    each = nn.CrossEntropyLoss(reduce=False)(outputs, labels)
    kept = outputs.sum(0, keepdim=True)
    scaled = outputs.mean() * torch.ones(1)
    loss = outputs.mean()
    old = loss.data[0] if torch.__version__ < "0.4" else loss.item()
    return each.data[0], kept.data[0], scaled.data[0], dataset.data[0], (loss + unknown).data[0], old
