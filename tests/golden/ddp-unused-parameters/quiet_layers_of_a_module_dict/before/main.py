import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.ModuleDict(dict(table=nn.Embedding(9, 4), norm=nn.LayerNorm(4)))
        self.head = nn.Linear(4, 9)

    def forward(self, ids):
        return self.head(self.body.norm(self.body.table(ids)))


model = DistributedDataParallel(Net())
for ids in torch.zeros(3, 2, dtype=torch.long):
    model(ids).sum().backward()
