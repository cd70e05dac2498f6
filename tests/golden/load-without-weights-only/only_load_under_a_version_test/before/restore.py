import torch


def restore(path):
    if torch.__version__ >= "2.1":
        return torch.load(path, mmap=True)
    return None
