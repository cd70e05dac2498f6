import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, DistributedSampler

from records import Records


class Trainer:
    def __init__(self, data):
        self.model = nn.Linear(4, 3)
        self.sampler = DistributedSampler(data, 2, 0)
        self.loader = DataLoader(data, batch_size=4, sampler=self.sampler)

    def one_epoch(self):
        for x, y in self.loader:
            F.cross_entropy(self.model(x), y).backward()

    def fit(self):
        for epoch in range(3):
            self.one_epoch()


records = Records()
Trainer(records).fit()
records.verify(3)
