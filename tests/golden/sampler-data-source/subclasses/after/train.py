from torch.utils import data
from torch.utils.data.sampler import Sampler


class Buckets(Sampler[int]):
    def __init__(self, dataset):
        super(Buckets, self).__init__()


class Shards(data.Sampler):
    def __init__(self):
        data.Sampler.__init__(self)
