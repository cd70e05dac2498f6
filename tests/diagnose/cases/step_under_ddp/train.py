import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def train():
    model = DistributedDataParallel(nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 1)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        loss = model(torch.ones(4, 8)).mean()
        optimizer.step()
        optimizer.zero_grad()
        loss.backward()


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train()
