import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)
np.random.seed(0)
X = np.random.randn(8, 4)
x = torch.from_numpy(X).float()
tkwargs = {"dtype": x.dtype, "device": x.device}
model = nn.Linear(4, 1, **tkwargs)
print(model(x).sum().item())
