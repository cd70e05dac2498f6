from torch.utils.data import DataLoader, DistributedSampler

sampler = DistributedSampler(ds)
loader = DataLoader(ds, sampler=sampler)
epoch = 0
while epoch < 3:
    for x, y in loader:
        model(x).sum().backward()
    epoch += 1
