import torch


def as_batch(rows, target):
    return torch.tensor([rows], device=target)


def predict(model, rows, target):
    model.to(device=target)
    return as_batch(rows, target)
