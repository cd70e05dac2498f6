import torch
import torch.nn as nn

torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 1)
        self.shift = nn.Parameter(torch.zeros(1).double())

    def forward(self, x):
        return self.fc(x) + self.shift

    def calibrate(self, x):
        opt = torch.optim.LBFGS([self.shift])
        return opt


model = Net()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
model(torch.randn(8, 4)).mean().backward()
opt.step()
print(model.shift.item(), list(model.state_dict()))
