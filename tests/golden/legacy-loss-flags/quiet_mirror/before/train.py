from torch import nn

from metrics import ssim


class Smooth(nn.L1Loss):
    def __init__(self, size_average=None, reduce=None, reduction="mean"):
        super().__init__(size_average, reduce, reduction)


losses = nn.MSELoss(reduction="sum"), nn.L1Loss(None), ssim(1, 2, size_average=False)
