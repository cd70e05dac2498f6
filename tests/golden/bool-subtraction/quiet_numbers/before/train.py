import numpy as np
import torch


def invert(step, rate):
    flags = np.zeros(3) > 0
    done = (torch.rand(3) > 0.5).float()
    return 1 - flags, 1 - (step > 10), 1 - done, 1 - rate
