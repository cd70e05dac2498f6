from torch.utils.data import DataLoader


def loaders(data, on_gpu):
    later = {"batch_size": 8}
    if on_gpu:
        later.update({"num_workers": 2})
    either = {"num_workers": 2} if on_gpu else {}
    always = dict(num_workers=2) if on_gpu else {"num_workers": 1}
    yield DataLoader(data, **later)
    yield DataLoader(data, **either)
    yield DataLoader(data, **{"num_workers": 0})
    yield DataLoader(data, **always)
