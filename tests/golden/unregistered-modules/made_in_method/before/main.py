from torch import nn


class M(nn.Module):
    def __init__(self):
        super().__init__()
        self._build()

    def _build(self):
        self.layers = [nn.Linear(2, 2), nn.Linear(2, 2)]

    def forward(self, x):
        return self.layers[0](x)
