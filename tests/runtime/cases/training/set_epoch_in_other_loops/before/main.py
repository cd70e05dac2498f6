import torch
from torch.utils.data import DataLoader, DistributedSampler

weight = torch.ones(1, requires_grad=True)


def counted(data):
    loader = DataLoader(data, 16, sampler=DistributedSampler(data, 1, 0))
    epoch, orders = 0, set()
    while epoch < 3:
        for x in loader:
            (weight * x).sum().backward()
            orders.add(tuple(x.tolist()))
        epoch += 1
    return orders


def scheduled(data):
    loader = DataLoader(data, 16, sampler=DistributedSampler(data, 1, 0))
    orders = set()
    for epoch, scale in enumerate([1.0, 0.5, 0.1]):
        for x in loader:
            (weight * x * scale).sum().backward()
            orders.add(tuple(x.tolist()))
    return orders


assert len(counted(range(16))) == len(scheduled(range(16))) == 3, "the epochs had the same order"
