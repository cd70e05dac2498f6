import torch
import torch.nn.functional as F
from torch import nn

from checks import make_batches
from graphs import Census


def validate(model, batches):
    model.eval()
    losses = []
    for x, y in batches:
        loss = F.cross_entropy(model(x), y)
        losses.append(loss)
    return torch.stack(losses).mean()


model, batches = nn.Linear(4, 3), make_batches(4)
census = Census(model)
average = validate(model, batches).item()

wanted = sum(F.cross_entropy(logits, y).item() for logits, (_, y) in zip(census.outputs, batches)) / 4
assert abs(average - wanted) < 1e-5, average
assert census.peak <= 2, f"{census.peak} graphs were alive at once"
