import numpy as np


def sizes(model, rows, sum=None):
    return np.sum(len(row) for row in rows)


def size(model):
    return np.sum(np.prod(p.size()) for p in model.parameters()) / 1e6


def columns(rows):
    return np.sum((row for row in rows), axis=0)
