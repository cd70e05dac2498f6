import torch
import torch.nn.functional as F
from torch import nn

from checks import make_batches


def score(model, x):
    model.eval()
    with torch.no_grad():
        return model(x).mean().item()


model = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 3))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for epoch in range(2):
    model.train()
    for step, (x, y) in enumerate(make_batches()):
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        optimizer.step()
        if step % 2 == 0:
            last = score(model, x)

tracked = model[0].num_batches_tracked.item()
assert tracked == 6, f"statistics were updated by {tracked} batches"
