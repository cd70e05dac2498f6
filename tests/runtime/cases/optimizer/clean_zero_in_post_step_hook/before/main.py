import torch
import torch.nn.functional as F

from task import make_batches, make_model, verify

model = make_model()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
opt.register_step_post_hook(lambda o, args, kwargs: o.zero_grad())
for x, y in make_batches():
    F.mse_loss(model(x), y).backward()
    opt.step()
verify(model)
