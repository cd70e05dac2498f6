import torch
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 3, 1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([
            Block(),  # the first
            Block(),
        ])
        self.heads = nn.ModuleDict({"a": nn.Linear(3, 1), "b": nn.Linear(3, 1)})
        self.by_size = {size: nn.Linear(size, 1) for size in (1, 2)}
        self.gains = nn.ParameterList([nn.Parameter(torch.ones(1)) for _ in range(2)])
        stages = []
        for _ in range(2):
            stages.append(nn.Linear(3, 3))
        self.stages = nn.ModuleList(stages)
        self.mixed = [nn.Linear(3, 3), torch.tanh]
        self.backwards = [nn.Linear(3, 3) for _ in range(2)]
        self.backwards.reverse()
