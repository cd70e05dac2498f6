import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)
np.random.seed(0)
X = np.random.randn(8, 4)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 1)

    def fit(self, x):
        self.to(x.dtype)
        return self.fc(x)


print(Net().fit(torch.from_numpy(X).float()).sum().item())
