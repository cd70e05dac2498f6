import torch
import torch.nn as nn

torch.manual_seed(0)
import argparse

p = argparse.ArgumentParser()
p.add_argument("--learn-bias", action="store_true")
args = p.parse_args()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 1)
        self.prior = nn.Parameter(torch.zeros(1) + 0.5)

    def forward(self, x):
        return self.fc(x) + self.prior


model = Net()
if args.learn_bias:
    opt = torch.optim.SGD([model.prior], lr=0.1)
else:
    opt = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(3):
    opt.zero_grad()
    model(torch.randn(8, 4)).pow(2).mean().backward()
    opt.step()
print(model.prior.item(), list(model.state_dict()))
