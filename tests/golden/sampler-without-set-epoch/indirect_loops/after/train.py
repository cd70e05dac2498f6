from torch.utils.data import DataLoader, DistributedSampler
from tqdm import tqdm


def with_bar(model, data, verbose):
    loader = DataLoader(data, sampler=DistributedSampler(data))
    for epoch in range(10):
        loader.sampler.set_epoch(epoch)
        batches = tqdm(loader) if verbose else loader
        for x in batches:
            model(x).backward()


def forever(loader):
    while True:
        for batch in loader:
            yield batch


def by_steps(model, data, held_out):
    batches = forever(DataLoader(data, sampler=DistributedSampler(data)))
    samples = forever(DataLoader(held_out, sampler=DistributedSampler(held_out)))
    for step in range(1000):
        model(next(batches)).backward()
    print(model(next(samples)))
