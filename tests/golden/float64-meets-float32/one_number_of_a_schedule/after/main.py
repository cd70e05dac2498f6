import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)
betas = torch.from_numpy(np.linspace(1e-8, 0.02, 10)).float()
model = nn.Linear(4, 4)
x = torch.randn(2, 4)
out = model(x * betas[0])
print((1 / (1 - torch.cumprod(1 - betas, 0)))[0].item())
