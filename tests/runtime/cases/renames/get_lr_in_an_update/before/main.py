import torch

from checks import same


def look_ahead(weight, rate):
    return weight - rate * torch.ones(1)


weight = torch.zeros(1, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=1.0)
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.5)
optimizer.step()
scheduler.step()
same(look_ahead(weight, scheduler.get_lr()[0]), [-0.5])
