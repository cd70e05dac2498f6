import torch
import torch.nn as nn

torch.manual_seed(0)
import copy

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(4, 3).to(device)
small = copy.deepcopy(net)
for p in small.parameters():
    p.data = p.data.cpu()
print(small(torch.ones(1, 4, device=device)).sum().item())
