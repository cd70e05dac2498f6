import torch
import torch.nn.functional as F
from torch import nn

from loading import make_loader
from records import Records


def fit(loader):
    model = nn.Linear(4, 3)
    for _ in range(3):
        for x, y in loader:
            F.cross_entropy(model(x), y).backward()


plain, split = Records(), Records()
fit(make_loader(plain, False))
assert plain.read == 3 * list(range(16))
fit(make_loader(split, True))
split.verify(3)
