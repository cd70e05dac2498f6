import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)
np.random.seed(0)
X = np.random.randn(8, 4)
Y = 1.7e9 + np.arange(8.0).reshape(8, 1)
model = nn.Linear(4, 1)
opt = torch.optim.SGD(model.parameters(), lr=0.1)
x = torch.from_numpy(X).float()
y = torch.from_numpy(Y).float()
loss = nn.MSELoss()(model(x), y)
loss.backward()
print((y - y[0]).flatten().tolist())
