import torch
import torch.nn.functional as F
from torch import nn

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cpu")
for x, y in make_batches():
    opt.zero_grad()
    scaler.scale(F.mse_loss(model(x), y)).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    scaler.unscale_(opt)
    scaler.step(opt)
    scaler.update()
verify(model, limit=0.5)
