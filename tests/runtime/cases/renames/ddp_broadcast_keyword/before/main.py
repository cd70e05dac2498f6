import warnings

import torch
import torch.distributed as dist
from torch import nn

from checks import same

warnings.filterwarnings("error", message="`broadcast_buffers` is deprecated")

dist.init_process_group("gloo")
model = nn.parallel.DistributedDataParallel(nn.BatchNorm1d(1, momentum=0.5), broadcast_buffers=False)
for _ in range(2):
    model(torch.full((2, 1), 4.0 * dist.get_rank())).sum().backward()
same(model.module.running_mean, [3.0 * dist.get_rank()])
dist.barrier()
