from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader
from torchvision.datasets import MNIST


def one_epoch(model, loader):
    for x, y in loader:
        model(x, y).backward()


def main(network, rank):
    model = DistributedDataParallel(network.to(rank), device_ids=[rank])
    loader = DataLoader(MNIST("data"), batch_size=8, shuffle=True)
    checking = DataLoader(MNIST("data", train=False))
    for epoch in range(3):
        one_epoch(model, loader)
        for x, y in checking:
            print(model(x, y))
