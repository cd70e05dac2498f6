from torch import optim


def build(weights, ratio, betas):
    lazy = optim.Adam(weights, betas=(0**ratio, 0.99**ratio))
    return lazy, optim.Adam(weights, betas=betas), optim.RAdam(weights, betas=(0, 0.9))
