import torch
import torch.nn.functional as F
from accelerate import Accelerator

from task import make_batches, make_model, verify

acc = Accelerator(cpu=True, gradient_accumulation_steps=2)
model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
model, opt = acc.prepare(model, opt)
for x, y in make_batches():
    with acc.accumulate(model):
        acc.backward(F.mse_loss(model(x), y))
        acc.clip_grad_norm_(model.parameters(), 0.5)
        opt.step()
        opt.zero_grad()
verify(model, group=2, limit=0.5)
