import torch


def optimizer_for(model, tunes):
    trunk = model[0].parameters()
    if tunes:
        groups = [{"params": trunk}, {"params": model[1].parameters()}]
    else:
        for weight in trunk:
            weight.requires_grad = False
        groups = [{"params": model[1].parameters()}]
    return torch.optim.SGD(groups, lr=0.1)


optimizer_for(torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)), False)
