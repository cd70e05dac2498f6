from torch.utils.data import DataLoader, DistributedSampler


def make_loader(data, distributed):
    sampler = DistributedSampler(data, 2, 0) if distributed else None
    return DataLoader(data, batch_size=4, sampler=sampler)
