import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def forward(self, x, rate, **options):
        x = F.dropout(x, 0.1, self.training)
        x = F.dropout(x, 0.1, training=True)
        x = F.dropout(x, 0.1, **options)
        x = F.dropout(x, rate)
        if self.training:
            x = F.dropout(x, 0.1)
        p = 0.0
        if self.training:
            p = 0.1
        x = F.scaled_dot_product_attention(x, x, x, dropout_p=p)
        return F.scaled_dot_product_attention(x, x, x, dropout_p=0.0)


class MCDropout(nn.Module):
    def forward(self, x):
        return F.dropout(x, 0.1)
