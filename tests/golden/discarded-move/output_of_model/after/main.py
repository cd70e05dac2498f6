from torch import nn


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.f = nn.Linear(2, 2)

    def forward(self, x):
        return self.f(x)


out = M()(x)
out = out.cpu()
print(out)
