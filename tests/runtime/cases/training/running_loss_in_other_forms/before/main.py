import torch
import torch.nn.functional as F

weight = torch.ones(1, requires_grad=True)


class Meter:
    def __init__(self):
        self.sum = 0

    def update(self, value):
        self.latest = value
        self.sum += value


class Fitter:
    def __init__(self):
        self.total = 0

    def step(self, x):
        loss = F.l1_loss(weight, x)
        loss.backward()
        self.total += loss


meter, fitter, smooth = Meter(), Fitter(), 0
for x in torch.tensor([[3.0], [5.0]]):
    loss = F.l1_loss(weight, x)
    loss.backward()
    smooth = 0.5 * smooth + 0.5 * loss
    meter.update(loss)
    fitter.step(x)

assert (smooth.item(), meter.sum.item(), fitter.total.item()) == (2.5, 6, 6)
assert "grad_fn" not in repr(smooth) + repr(meter.sum) + repr(fitter.total), "a total holds a graph"
