import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)


class LogReg(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)

    def forward(self, x):
        return self.fc(x)


model = LogReg()
opt = torch.optim.SGD(model.parameters(), 0.1)
x = torch.randn(8, 4)
y = torch.randint(2, (8,))
for _ in range(4):
    loss = F.cross_entropy(model(x), y)
    opt.step()
    opt.zero_grad()
    loss.backward()
print(loss.item())
