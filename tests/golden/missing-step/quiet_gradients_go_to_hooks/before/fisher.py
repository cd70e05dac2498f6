import torch


def collect(model, batches, record):
    model.head.register_full_backward_hook(record)
    clearer = torch.optim.SGD(model.parameters(), lr=0)
    for batch in batches:
        clearer.zero_grad()
        model(batch).sum().backward()
