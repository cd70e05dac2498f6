import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)
np.random.seed(0)
X = np.random.randn(8, 4)


class Lin(nn.Linear):
    def __init__(self, w):
        super().__init__(4, 1, bias=False)
        self.weight = nn.Parameter(torch.tensor(w))


model = Lin(np.ones((1, 4)))
print(model(torch.from_numpy(X)).sum().item())
