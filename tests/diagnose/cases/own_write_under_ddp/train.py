import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("scale", torch.ones(8))
        self.head = nn.Linear(8, 8)

    def forward(self, x):
        hidden = torch.sigmoid(self.head(x * self.scale))
        hidden += x
        return hidden * self.scale


def train():
    model = DistributedDataParallel(Encoder())
    loss = model(torch.ones(4, 8)).mean()
    loss.backward()


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train()
