import torch
from torch.utils.data import DataLoader, Sampler, SequentialSampler

from checks import same


class Backwards(Sampler):
    def __init__(self, dataset):
        super().__init__(dataset)
        self.size = len(dataset)

    def __iter__(self):
        return reversed(range(self.size))


class Forwards(SequentialSampler):
    def __init__(self, dataset):
        super().__init__(dataset)


values = torch.arange(3.0)
same(next(iter(DataLoader(values, 3, sampler=Backwards(values)))), [2, 1, 0])
same(next(iter(DataLoader(values, 3, sampler=Forwards(values)))), [0, 1, 2])
