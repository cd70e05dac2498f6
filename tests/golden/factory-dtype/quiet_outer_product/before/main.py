import torch
import torch.nn as nn

torch.manual_seed(0)


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, t):
        freqs = torch.logspace(0, 3, 4, device=t.device)
        return torch.einsum("b,d->bd", t, freqs).sin()


net = Rotary().to(torch.bfloat16)
out = net(torch.rand(5).to(torch.bfloat16))
print(out.dtype, out.float().sum().item())
