import lightning
from torch.utils.data import DataLoader, DistributedSampler


def in_order(model, data):
    loader = DataLoader(data, sampler=DistributedSampler(data, shuffle=False))
    for epoch in range(10):
        for x in loader:
            model(x).backward()


def one_pass(model, data):
    for x in DataLoader(data, sampler=DistributedSampler(data)):
        model(x).backward()


def reseeded(model, data):
    for epoch in range(10):
        for x in DataLoader(data, sampler=DistributedSampler(data, seed=epoch)):
            model(x).backward()


def prepared(model, data, fabric):
    loader = fabric.setup_dataloaders(DataLoader(data, sampler=DistributedSampler(data)))
    for epoch in range(10):
        for x in loader:
            model(x).backward()


class Data(lightning.LightningDataModule):
    def train_dataloader(self):
        return DataLoader(self.data, sampler=DistributedSampler(self.data))
