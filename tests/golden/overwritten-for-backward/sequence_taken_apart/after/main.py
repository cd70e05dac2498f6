import torch
import torch.nn as nn

torch.manual_seed(0)


class Perceptual(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Linear(4, 8), nn.ReLU(inplace=True), nn.Dropout(0.5, inplace=False), nn.Linear(8, 2)
        )

    def forward(self, x):
        taps = []
        for i, layer in enumerate(self.features):
            x = layer(x)
            if i == 1:
                taps.append(x)
        return x, taps


net = Perceptual()
with torch.no_grad():
    print(net(torch.randn(8, 4))[1][0].sum().item())
