import torch
import torch.distributed as dist

from devices import GPU
from nccl import join


def global_count(logits):
    count = torch.tensor([logits.size(0)])
    dist.all_reduce(count)
    return count.item()


join()
assert global_count(torch.randn(4, 3).to(GPU)) == 8
dist.barrier()
