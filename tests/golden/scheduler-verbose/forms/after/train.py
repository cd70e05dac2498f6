from functools import partial

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR, _LRScheduler

from schedules import Restarts


class Chatty(_LRScheduler):
    def __init__(self, optimizer, verbose=False):
        self.verbose = verbose
        _LRScheduler.__init__(self, optimizer, -1)

    def get_lr(self):
        if self.verbose:
            print(self.base_lrs)
        return self.base_lrs


def build(optimizer, is_main):
    options = {"step_size": 3, "verbose": True}
    return [
        ReduceLROnPlateau(
            optimizer,
            # noisy
            patience=2,
        ),
        torch.optim.lr_scheduler.StepLR(optimizer, 3, 0.1, -1),
        partial(StepLR, step_size=3),
        Restarts(optimizer, period=5),
        StepLR(optimizer, **options),
        StepLR(optimizer, 3, verbose=is_main()),
        ReduceLROnPlateau(optimizer, "min", 0.1, 10, True),
    ]
