import torch
import torch.nn.functional as F
from torch import nn

from checks import same

criterion = nn.BCEWithLogitsLoss()


def with_probabilities(model, x, y):
    probs = torch.sigmoid(model(x))
    return criterion(probs.squeeze(1), y), probs


def loss_only(model, x, y):
    out = model(x).squeeze(1)
    out = out.sigmoid()
    return criterion(out, y)


model, x, y = nn.Linear(4, 1), torch.randn(6, 4), torch.tensor([0.0, 1, 1, 0, 1, 0])
shares = 1 / (1 + (-model(x)).exp())
wanted = F.binary_cross_entropy(shares.squeeze(1), y)
loss, probs = with_probabilities(model, x, y)
same(probs, shares)
same(loss, wanted)
same(loss_only(model, x, y), wanted)
