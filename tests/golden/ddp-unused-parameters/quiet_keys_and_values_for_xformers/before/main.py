import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from xformers.ops import memory_efficient_attention, unbind


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.q = nn.Linear(4, 4)
        self.kv = nn.Linear(4, 8)

    def forward(self, x):
        k, v = unbind(self.kv(x).reshape(1, 2, 2, 1, 4), 2)
        return memory_efficient_attention(self.q(x).reshape(1, 2, 1, 4), k, v)


model = DistributedDataParallel(Net())
for x in torch.ones(3, 2, 4):
    model(x).sum().backward()
