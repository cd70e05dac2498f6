import torch
import torch.nn.functional as F

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cpu")
for x, y in make_batches():
    opt.zero_grad()
    scaler.scale(F.mse_loss(model(x), y)).backward()
    scaler.update()
    scaler.step(opt)
verify(model)
