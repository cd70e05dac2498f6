import torch
from torch import nn

layer = nn.utils.weight_norm(nn.Embedding(2, 2, sparse=True))
layer.weight_g.data.fill_(1)
size = torch.norm(layer.weight_v.grad)
assert isinstance(nn.UpsamplingNearest2d(2), nn.UpsamplingNearest2d)
