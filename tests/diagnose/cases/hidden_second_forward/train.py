import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("positions", torch.arange(4))
        self.place = nn.Embedding(4, 8)
        self.head = nn.Linear(8, 8)

    def forward(self, x):
        return self.head(x + self.place(self.positions))


def train():
    model = DistributedDataParallel(Encoder())
    left, right = map(model, torch.ones(2, 4, 8))
    loss = (left - right).square().mean()
    loss.backward()


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train()
