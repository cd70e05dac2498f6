import torch
from torch.optim.lr_scheduler import LRScheduler

from checks import same

shown = []


class Halving(LRScheduler):
    def __init__(self, optimizer, verbose=False):
        super().__init__(optimizer, -1, verbose)

    def get_lr(self):
        rates = [base / 2**self.last_epoch for base in self.base_lrs]
        if self.verbose:
            shown.extend(rates)
        return rates


optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
scheduler = Halving(optimizer, verbose=True)
optimizer.step()
scheduler.step()
same(torch.tensor(shown), [1, 0.5])
