from torch.utils.data import RandomSampler, Sampler


class Shuffled(RandomSampler):
    def __init__(self, dataset):
        super().__init__(dataset)


class Sized(Sampler):
    def __init__(self, dataset):
        self.size = len(dataset)


class Doubled(Sized):
    def __init__(self, dataset):
        super().__init__(dataset)
