import torch
from torch import nn

from checks import same


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = {"left": nn.Linear(4, 3), "right": nn.Linear(4, 3)}
        self.gains = [nn.Parameter(torch.ones(3)) for _ in range(2)]

    def forward(self, x):
        return self.heads["left"](x) * self.gains[0] + self.heads["right"](x) * self.gains[1]


model, x = Heads(), torch.randn(2, 4)
same(model(x), model.heads["left"](x) + model.heads["right"](x))
assert len(model.state_dict()) == 6, f"{len(model.state_dict())} of 6 parameters are saved"
