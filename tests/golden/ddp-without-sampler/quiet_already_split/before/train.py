from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, IterableDataset, Subset
from torchvision.datasets import MNIST


class Stream(IterableDataset):
    def __iter__(self):
        yield from open("data")


def main(network, rank, size, unseen):
    model = DistributedDataParallel(network)
    for x in DataLoader(Stream()):
        model(x).backward()
    mine = range(rank, 60000, size)
    for x in DataLoader(Subset(MNIST("data"), mine)):
        model(x).backward()
    for x in DataLoader(unseen):
        model(x).backward()
    for x in DataLoader(MNIST("data")):
        model(x[rank::size]).backward()
