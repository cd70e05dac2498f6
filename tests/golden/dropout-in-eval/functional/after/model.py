import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.functional import dropout2d as drop


class Net(nn.Module):
    def __init__(self, rate):
        super().__init__()
        self.rate = rate

    def forward(self, x):
        x = F.dropout(x, training=self.training)
        x = drop(x, p=self.rate, training=self.training)
        return F.scaled_dot_product_attention(x, x, x, None, 0.1 if self.training else 0.0)
