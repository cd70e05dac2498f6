import torch
import torch.nn as nn

torch.manual_seed(0)


class LoRA(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base = base

    def forward(self, x):
        return self.base(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, n):
        z = torch.ones(n, 4, device=next(self.fc.parameters()).device)
        return self.fc(z)


net = Net()
for name, child in list(net.named_children()):
    if isinstance(child, nn.Linear):
        net._modules[name] = LoRA(child)
print(net(2).sum().item())
