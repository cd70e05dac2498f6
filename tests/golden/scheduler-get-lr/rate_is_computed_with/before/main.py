import logging

from torch.optim import SGD, lr_scheduler


def _look_ahead(weight, rate):
    return weight - rate * weight.grad


def search(optimizer, other, weight, history):
    scheduler = lr_scheduler.CosineAnnealingLR(optimizer, 10)
    shown = scheduler.get_lr()[0]
    logging.info("rate %e" % shown)
    print(f"{1000 * shown:.2f} thousandths")
    history.append(shown)
    _look_ahead(weight, scheduler.get_lr()[0])
    other.param_groups[0]["lr"] = scheduler.get_lr()[0]
    SGD([weight], scheduler.get_lr()[0])


class Delayed(lr_scheduler.LRScheduler):
    def __init__(self, optimizer):
        self.inner = lr_scheduler.StepLR(optimizer, 2)
        super().__init__(optimizer)

    def get_lr(self):
        return self.inner.get_lr()
