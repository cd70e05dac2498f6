import torch
import torch.nn as nn

torch.manual_seed(0)


class MF(nn.Module):
    def __init__(self):
        super().__init__()
        self.u = nn.Embedding(5, 3)
        self.v = nn.Embedding(5, 3)

    def forward(self, i, j):
        return (self.u(i) * self.v(j)).sum(-1)


model = MF()
opt = torch.optim.SGD(model.parameters(), 0.1)
i = torch.arange(5)
for _ in range(4):
    loss = (model(i, i) - 1).pow(2).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
print(loss.item())
