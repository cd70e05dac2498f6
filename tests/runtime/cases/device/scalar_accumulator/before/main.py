import torch
from torch import nn

from devices import GPU, assert_same

def penalty(model, x):
    total = torch.tensor(0.0)
    for weight in model.parameters():
        total += weight.pow(2).sum()
    return total + model(x).mean()


model, inputs = nn.Linear(3, 3), torch.randn(4, 3)
expected = penalty(model, inputs)
assert_same(penalty(model.to(GPU), inputs.to(GPU)), expected)
