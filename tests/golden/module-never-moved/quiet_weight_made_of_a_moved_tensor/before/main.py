import torch
import torch.nn.functional as F
from torch import nn


class Edges(nn.Module):
    def __init__(self):
        super().__init__()
        kernel = torch.FloatTensor([[-1, 1]]).cuda().unsqueeze(0).unsqueeze(0)
        self.kernel = nn.Parameter(data=kernel, requires_grad=False)

    def forward(self, images):
        return F.conv2d(images, self.kernel).mean()


edges = Edges()
print(edges(torch.ones(1, 1, 4, 4).cuda()))
