import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.head = nn.Linear(4, 1)

    def forward(self, x):
        h = F.relu(self.fc(x))
        h = h + x
        return self.head(h)


net = Net()
with torch.autograd.graph.save_on_cpu():
    loss = net(torch.randn(8, 4)).sum()
loss.backward()
print(net.fc.weight.grad.sum().item())
