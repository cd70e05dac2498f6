import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def forward(self, q):
        return F.scaled_dot_product_attention(q, q, q, torch.zeros(8, 8))


def main():
    nn.Sequential(Block(), Block())(torch.ones(1, 8, 8))


main()
