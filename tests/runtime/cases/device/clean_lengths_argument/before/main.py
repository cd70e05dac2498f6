import torch
from torch import nn

from devices import GPU

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)

    def forward(self, x, lengths):
        keep = torch.arange(x.size(1))[None] < lengths[:, None]
        return self.fc(x) * keep.to(x.device)


assert Net().to(GPU)(torch.randn(2, 3).to(GPU), torch.tensor([1, 2])).device == GPU
