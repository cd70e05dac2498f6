import torch
from torch import nn


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(4, 4)

    def forward(self, x, memory=None):
        context = torch.empty(0) if memory is None else memory
        return self.project(x) if memory is None else self.project(context) + context

    def collect(self, batches):
        every = torch.tensor([], device=self.project.weight.device)
        for batch in batches:
            every = torch.cat((every, self.project(batch)))
        return every
