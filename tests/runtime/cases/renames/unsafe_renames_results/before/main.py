import torch
from torch import nn
from torch.utils import _pytree

from recording import sample, unchanged

torch.manual_seed(0)


class Box:
    def __init__(self, item):
        self.item = item


def renames():
    layer = nn.utils.weight_norm(nn.Linear(3, 2), dim=1)
    yield layer(sample(3))
    _pytree._register_pytree_node(Box, lambda box: ([box.item], None), lambda items, _: Box(*items))
    yield _pytree.tree_map(torch.neg, Box(sample(2))).item


def formulas():
    x = sample(2, 3).abs()
    yield torch.log(1 + x), torch.exp(x) - 1, torch.log(torch.sum(torch.exp(x), 1, keepdim=True))


unchanged(renames, formulas)
