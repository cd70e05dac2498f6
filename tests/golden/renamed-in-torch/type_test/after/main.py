from torch.optim import lr_scheduler


def is_scheduler(value):
    return isinstance(value, lr_scheduler.LRScheduler)
