from torch.utils.data import Sampler


class Buckets(Sampler):
    def __init__(self, dataset):
        super().__init__(dataset)
