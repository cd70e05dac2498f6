import torch


class Banded:
    def symeig(self):
        return torch.ones(2)


def spectrum(operator):
    return operator.symeig()
