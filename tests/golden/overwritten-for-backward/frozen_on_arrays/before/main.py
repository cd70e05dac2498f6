import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.head = nn.Linear(4, 1)

    def forward(self, x, prior):
        out = torch.sigmoid(self.fc(x))
        out *= prior
        return self.head(out)


net = Gate()
for name, p in net.named_parameters():
    p.requires_grad = name.startswith("head")
opt = torch.optim.SGD(net.head.parameters(), 0.1)
ds = [{"x": torch.randn(4), "prior": np.linspace(0, 1, 4)} for _ in range(4)]
for batch in torch.utils.data.DataLoader(ds, batch_size=2):
    loss = net(**batch).pow(2).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
print(loss.item())
