import torch
import torch.nn.functional as F

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
for i, (x, y) in enumerate(make_batches(), 1):
    (F.mse_loss(model(x), y) / 2).backward()
    if i % 2:
        continue
    opt.step()
verify(model, group=2)
