import torch.nn.functional as F


def f():
    p = model(x).softmax(-1).view(-1, 5)
    return F.cross_entropy(p, y)
