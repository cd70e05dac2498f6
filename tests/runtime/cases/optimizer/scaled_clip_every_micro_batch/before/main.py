import torch
import torch.nn.functional as F
from torch import nn

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cpu")
for i, (x, y) in enumerate(make_batches()):
    scaler.scale(F.mse_loss(model(x), y) / 2).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    if (i + 1) % 2 == 0:
        scaler.step(opt)
        scaler.update()
        opt.zero_grad()
verify(model, group=2, limit=0.5)
