from torch.utils.data import DataLoader


def first(loader):
    return next(iter(loader))


def shadowed(batches, next):
    return iter(batches).next(), next


batches = None
for epoch in range(3):
    batches = DataLoader(range(4)).__iter__()
    images = next(batches)[0]
