import torch
import torch.nn as nn

torch.manual_seed(0)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.dec = nn.Linear(4, 4)

    def forward(self, x, prior=False):
        z = torch.randn(x.size(0), 4).to(self.dec.weight.device)
        if not prior:
            z = z + x
        return self.dec(z)


net = VAE().to(device)
data = [torch.randn(2, 4)]
for x in data:
    print(net(x.to(device)).sum().item())
print(net(data[0], prior=True).sum().item(), data[0].numpy().sum())
