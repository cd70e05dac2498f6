import torch
from torch.optim.lr_scheduler import StepLR


class Logged(StepLR):
    def __init__(self, optimizer, verbose=False, **kwargs):
        self.verbose = verbose
        super().__init__(optimizer, **kwargs)


def build(optimizer, model, **options):
    model.fit(verbose=True)
    if torch.__version__ < "2.2":
        return StepLR(optimizer, 3, verbose=True)
    return Logged(optimizer, step_size=3, verbose=True), StepLR(optimizer, 3, **options)
