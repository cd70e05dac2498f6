import torch
import torch.nn as nn

torch.manual_seed(0)


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, illegal):
        logits = self.fc(x).masked_fill(illegal, -1e9)
        return logits.softmax(-1, dtype=torch.float32)


def run(double, half):
    net = Policy()
    if half:
        net.half()
    if double:
        net.double()
    print(net(torch.randn(2, 4).double(), torch.tensor([[0, 0, 1, 0], [1, 1, 1, 1]]).bool()).sum().item())


run(True, False)
