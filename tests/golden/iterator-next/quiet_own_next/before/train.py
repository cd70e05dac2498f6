import tarfile

import torch


class Cycle:
    def __iter__(self):
        return self

    def __next__(self):
        return torch.zeros(1)

    def next(self):
        return torch.ones(1)


def advance(bar, stream):
    bar.next()
    return iter(Cycle()).next(), iter(stream).next(), tarfile.open("a.tar").next()
