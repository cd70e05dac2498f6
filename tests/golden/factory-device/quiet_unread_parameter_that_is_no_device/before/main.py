import torch


def as_batch(rows, target):
    return torch.tensor([rows])


def predict(rows, target):
    print(target)
    return as_batch(rows, target)
