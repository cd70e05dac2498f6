import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn import init
from torch.nn.init import constant_ as constant, kaiming_normal_ as he, xavier_normal_
from torch.nn.utils import clip_grad_norm_
from torch.optim.lr_scheduler import LRScheduler


class Warmup(LRScheduler):
    pass


def prepare(layer, x, constant_):
    init.uniform_(layer.weight), nn.init.orthogonal_(layer.weight), he(layer.weight)
    xavier_normal_(layer.weight), constant(layer.bias, constant_)
    clip_grad_norm_(layer.parameters(), 1), clip_grad_norm_(layer.parameters(), 1)
    return nn.NLLLoss(), F.interpolate(x, 2), dist.ReduceOp.SUM
