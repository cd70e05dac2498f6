from torch.utils.data import DataLoader, DistributedSampler


def make_loader(data, shuffle):
    return DataLoader(data, sampler=DistributedSampler(data, shuffle=shuffle))
