import torch
import torch.nn.functional as F

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
for x, y in make_batches():

    def closure():
        loss = F.mse_loss(model(x), y)
        loss.backward()
        opt.zero_grad()
        return loss

    opt.step(closure)
verify(model)
