import torch


class Builder:
    def __init__(self):
        self._backend = torch.nn

    def table(self, size):
        return self._backend.Embedding(size, 8)
