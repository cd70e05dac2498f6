from torch.utils.data import DataLoader, DistributedSampler

loader = DataLoader(ds, sampler=DistributedSampler(ds))
for epoch in range(1):
    for x, y in loader:
        model(x).sum().backward()
