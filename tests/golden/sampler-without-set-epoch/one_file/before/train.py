import torch
from torch.utils.data import DataLoader, RandomSampler
from torch.utils.data.distributed import DistributedSampler


def named(model, data, held_out):
    sampler = DistributedSampler(data)
    loader = DataLoader(data, sampler=sampler)
    checking = DataLoader(held_out, sampler=DistributedSampler(held_out))
    for epoch in range(10):
        # One pass over the data.
        for step, x in enumerate(loader):
            model(x).backward()
        for x in checking:
            model(x)


def optional(model, data, distributed):
    sampler = DistributedSampler(data) if distributed else RandomSampler(data)
    loader = DataLoader(data, sampler=sampler)
    for epoch in range(10):
        for x in loader:
            model(x).backward()


def in_one_branch(model, data, distributed):
    if distributed:
        sampler = DistributedSampler(data)
    else:
        sampler = None
    batches = torch.utils.data.BatchSampler(sampler, 8, False)
    loader = DataLoader(data, batch_sampler=batches)
    for epoch in range(10):
        for x in loader:
            model(x).backward()


def endless(model, data):
    loader = DataLoader(data, sampler=DistributedSampler(data))
    while True:
        for x in loader:
            model(x).backward()


class Trainer:
    def __init__(self, model, data):
        self.model = model
        self.loader = DataLoader(data, sampler=DistributedSampler(data))

    def one_epoch(self):
        for x in self.loader:
            self.model(x).backward()

    def fit(self, epochs):
        for epoch in range(epochs):
            self.one_epoch()
