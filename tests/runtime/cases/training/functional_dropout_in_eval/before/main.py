import torch
import torch.nn.functional as F
from torch import nn

from checks import same


class Noisy(nn.Module):
    def forward(self, x):
        return F.dropout(x, 0.5)


model, x = Noisy(), torch.ones(8, 8)
assert not torch.equal(model(x), x), "nothing is dropped in training"
same(model.eval()(x), x, "evaluation is noisy")
