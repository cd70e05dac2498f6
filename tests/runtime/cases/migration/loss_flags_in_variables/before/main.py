import torch
import torch.nn.functional as F
from torch import nn

from checks import same


class Picked(nn.NLLLoss):
    def __init__(self, size_average=True, reduce=True):
        super().__init__(None, size_average, 9, reduce)


scores, labels = torch.tensor([[-1.0, -2.0], [-3.0, -4.0], [-5.0, -6.0]]), torch.tensor([0, 1, 9])
same(Picked()(scores, labels), 2.5)
same(Picked(size_average=False)(scores, labels), 5.0)
same(Picked(reduce=False)(scores, labels), [1, 4, 0])
same(F.l1_loss(scores, -scores, size_average=False, reduction="none"), 42.0)
