import torch
import torch.nn.functional as F

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
for x, y in make_batches():
    loss = F.mse_loss(model(x), y)
    opt.step()
    opt.zero_grad()
    loss.backward()
verify(model)
