import torch


def fit(model, batches):
    body = torch.optim.SGD(model.body.parameters(), 0.1)
    head = torch.optim.SGD(model.head.parameters(), 0.1)
    for x in batches:
        body.zero_grad()
        head.zero_grad()
        model(x).backward()
        body.step()
