import torch
from torch import nn

encoder = nn.BatchNorm1d(2)
head = nn.BatchNorm1d(2)
optimizer = torch.optim.SGD([*encoder.parameters(), *head.parameters()], lr=0.1)
x = torch.randn(4, 2)


@torch.no_grad()
def score(first, second):
    first.eval()
    second.eval()
    return second(first(x))


for epoch in range(3):
    optimizer.zero_grad()
    head(encoder(x)).sum().backward()
    optimizer.step()
    score(encoder, head)

counts = [encoder.num_batches_tracked.item(), head.num_batches_tracked.item()]
assert counts == [3, 3], f"updated by {counts} batches"
