import torch
import torch.nn as nn

torch.manual_seed(0)


def to_device(module, args):
    return tuple(a.to(module.weight.device) for a in args)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.fc.register_forward_pre_hook(to_device)

    def forward(self, n):
        z = torch.randn(n, 4)
        return self.fc(z)


print(Net().cuda()(2).sum().item())
