import torch
from torch import nn

frozen, head = nn.Linear(2, 2), nn.Linear(2, 1)
for parameter in frozen.parameters():
    parameter.require_grad = False
before = frozen.weight.detach().clone()
optimizer = torch.optim.SGD([*frozen.parameters(), *head.parameters()], lr=0.1)
head(frozen(torch.ones(2))).sum().backward()
optimizer.step()
optimizer.zero_grad(set_to_none=False)
assert torch.equal(frozen.weight, before), "the frozen layer was trained"
assert head.weight.grad is None
