import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def train():
    model = DistributedDataParallel(nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8)))
    left, right = map(model, torch.randn(2, 4, 8))
    loss = (left - right).square().mean()
    loss.backward()


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train()
