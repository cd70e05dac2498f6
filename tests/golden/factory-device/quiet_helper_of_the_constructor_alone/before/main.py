import torch
from torch import nn


class Front(nn.Module):
    def __init__(self, points):
        super().__init__()
        self.register_buffer("points", points)
        self.register_buffer("cells", self.pair_up())

    def pair_up(self):
        places = torch.arange(self.points.shape[0])
        return torch.stack([places, self.points.argsort()])
