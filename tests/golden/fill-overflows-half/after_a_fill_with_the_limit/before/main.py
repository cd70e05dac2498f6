import torch
import torch.nn as nn

torch.manual_seed(0)


class Att(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x, pad, causal):
        s = self.fc(x) @ x.transpose(1, 2)
        s = s.masked_fill(causal, torch.finfo(s.dtype).min)
        s = s.masked_fill(pad, -1e9)
        return s.softmax(-1) @ x


def run(half):
    net = Att()
    if half:
        net.half()
    print(
        net(torch.randn(1, 3, 4), torch.tensor([[[1, 0, 0]]]).bool(), torch.ones(3, 3).triu(1).bool())
        .sum()
        .item()
    )


run(False)
