import torch
from torch import nn


class Frames(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 3, 1)

    def forward(self, video):
        video = torch.as_tensor(video).float()
        return self.conv(video.view(-1, 3, 8, 8))
