import torch
import torch.distributed as dist

from devices import GPU
from nccl import join


def average(value, device):
    total = torch.tensor(value)
    dist.all_reduce(total)
    return total.item() / dist.get_world_size()


join()
assert average(float(dist.get_rank()), GPU) == 0.5
dist.barrier()
