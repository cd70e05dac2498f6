import torch
import torch.nn as nn

torch.manual_seed(0)
G, D = nn.Linear(4, 4), nn.Linear(4, 1)
opt_g, opt_d = torch.optim.SGD(G.parameters(), lr=0.1), torch.optim.SGD(D.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cpu", growth_interval=2)
for step in range(6):
    z = torch.randn(8, 4)
    opt_d.zero_grad()
    scaler.scale(D(G(z).detach()).mean()).backward()
    scaler.step(opt_d)
    opt_g.zero_grad()
    scaler.scale(-D(G(z)).mean()).backward()
    scaler.update()
    scaler.step(opt_g)
print(G.weight.sum().item())
