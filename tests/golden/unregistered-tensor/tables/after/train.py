import torch
from torch import nn


class Positions(nn.Module):
    def __init__(self):
        super().__init__()
        table = torch.zeros(8, 4)
        table[:, 0] = torch.arange(8)
        self.register_buffer("table", table.unsqueeze(0), persistent=False)
        self.moved = torch.ones(4)
        self.cache = torch.zeros(1)
        self.temperature = torch.tensor(0.5)

    def forward(self, x):
        if len(self.cache) != 4:
            self.cache = x.new_zeros(4)
        return (x + self.table[:, : x.size(1)] + self.moved.to(x) + self.cache) / self.temperature
