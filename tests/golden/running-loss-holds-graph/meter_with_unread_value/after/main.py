import torch.nn.functional as F


class Meter:
    def __init__(self):
        self.sum = 0
        self.n = 0

    def update(self, val, n=1):
        self.val = val
        self.sum += val * n
        self.n += n
        self.avg = self.sum / self.n


m = Meter()
for x, y in data:
    loss = F.mse_loss(model(x), y)
    loss.backward()
    m.update(loss.detach(), len(x))
print(m.avg.item())
