import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn import init
from torch.nn.init import constant, kaiming_normal as he, xavier_normal
from torch.nn.utils import clip_grad_norm, clip_grad_norm_
from torch.optim.lr_scheduler import _LRScheduler


class Warmup(_LRScheduler):
    pass


def prepare(layer, x, constant_):
    init.uniform(layer.weight), nn.init.orthogonal(layer.weight), he(layer.weight)
    xavier_normal(layer.weight), constant(layer.bias, constant_)
    clip_grad_norm(layer.parameters(), 1), clip_grad_norm_(layer.parameters(), 1)
    return nn.NLLLoss2d(), F.upsample(x, 2), dist.reduce_op.SUM
