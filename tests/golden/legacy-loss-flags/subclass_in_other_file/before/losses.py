from torch import nn


class L(nn.MSELoss):
    pass
