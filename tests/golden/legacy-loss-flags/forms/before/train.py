import torch.nn.functional as F
from torch import nn


class Weighted(nn.NLLLoss):
    def __init__(self, weight=None, size_average=True, ignore_index=255):
        super().__init__(weight, size_average, ignore_index)


def losses(x, y, unknown, **options):
    return [
        nn.MSELoss(size_average=False),
        nn.BCELoss(reduce=False),
        F.l1_loss(x, y, size_average=False, reduction="mean"),
        F.l1_loss(x, y, True, False),
        F.cross_entropy(x, y, size_average=unknown),
        F.cross_entropy(x, y, size_average=False, **options),
        F.kl_div(x, y, size_average=False, reduction="batchmean"),
    ]
