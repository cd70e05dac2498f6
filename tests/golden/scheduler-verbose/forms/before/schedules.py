from torch.optim import lr_scheduler


class Restarts(lr_scheduler.CosineAnnealingWarmRestarts):
    def __init__(self, optimizer, period, **kwargs):
        super().__init__(optimizer, period, **kwargs)
