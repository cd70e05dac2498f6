import torch.nn.functional as F
from scipy.special import softmax
from torch import nn


def normalise(x, **options):
    return F.softmax(x, 1), F.softmax(x, dim=-1), F.softmax(x, **options), nn.Softmax(1), x.softmax(0), softmax(x)
