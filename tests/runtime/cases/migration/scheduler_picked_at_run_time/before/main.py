import torch
from torch.optim import lr_scheduler

KINDS = {"step": lr_scheduler.StepLR, "constant": lr_scheduler.ConstantLR}


def from_table(name, optimizer):
    return KINDS[name](optimizer, 1, verbose=True)


def by_name(name, optimizer):
    return getattr(lr_scheduler, f"{name}LR")(optimizer, 0.5, verbose=True)


for make, name, wanted in ((from_table, "step", 0.1), (by_name, "Exponential", 0.5)):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
    scheduler = make(name, optimizer)
    optimizer.step()
    scheduler.step()
    assert scheduler.get_last_lr() == [wanted]
