import torch
from torch import nn

from engine import one_epoch
from scoring import score

model = nn.Sequential(nn.Linear(4, 3), nn.Dropout())
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
best = 0
while best < 0.9:
    one_epoch(model, optimizer)
    best = score(model)
