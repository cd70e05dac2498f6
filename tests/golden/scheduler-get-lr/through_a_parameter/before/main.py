from torch.optim.lr_scheduler import StepLR


def _log(scheduler):
    print(scheduler.get_lr()[0])


def train(optimizer):
    _log(StepLR(optimizer, 10))
