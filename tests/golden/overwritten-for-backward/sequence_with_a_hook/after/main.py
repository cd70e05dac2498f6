import torch
import torch.nn as nn

torch.manual_seed(0)
net = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.ReLU(inplace=False), nn.Linear(4, 1))
feats = []
net[1].register_forward_hook(lambda m, i, o: feats.append(o))
net.eval()
net(torch.randn(8, 4))
print(feats[0].sum().item())
