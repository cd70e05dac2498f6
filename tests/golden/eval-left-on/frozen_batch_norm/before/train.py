import torch
import torch.nn.functional as F
from torch import nn


def evaluate(model, x):
    model.eval()
    return model(x)


def fit(model, optimizer, loader):
    model.train()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()
    for epoch in range(3):
        for x in loader:
            model(x).backward()
            optimizer.step()
        evaluate(model, loader[0])
