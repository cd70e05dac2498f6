import torch
import torch.nn as nn

torch.manual_seed(0)
device = "cuda"
model = nn.Linear(4, 2).to(device)
if not torch.cuda.is_available():
    device = "cpu"
print(model(torch.randn(4, 4).to(device)).sum().item())
