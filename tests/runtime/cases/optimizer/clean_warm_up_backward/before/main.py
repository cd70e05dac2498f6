import torch
import torch.nn.functional as F

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
model(torch.ones(1, 4)).sum().backward()
opt.zero_grad()
opt.step()
for x, y in make_batches():
    opt.zero_grad()
    F.mse_loss(model(x), y).backward()
    opt.step()
verify(model)
