import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Linear(8, 4)
        self.head = nn.Sequential(nn.Linear(4, 2), nn.Softmax(dim=1))
        self.normalise = nn.LogSoftmax(dim=1)

    def forward(self, x, unknown):
        flat = F.relu(self.hidden(x.view(x.size(0), -1)))
        scores = torch.bmm(x, x)
        return F.log_softmax(flat, dim=1), self.head(flat), self.normalise(flat), F.softmax(scores, dim=0), F.softmax(unknown)
