import functorch
import torch
import torch.distributed as dist
import torch.nn.functional as F
from functorch import grad_and_value, vmap
from torch import nn
from torch.cuda.amp import custom_bwd, custom_fwd
from torch.nn import init
from torch.nn.utils import clip_grad_norm
from torch.optim.lr_scheduler import StepLR, _LRScheduler
from torch.utils.checkpoint import checkpoint_sequential
from torch.utils.data._utils.collate import default_collate, default_convert

from recording import sample, unchanged, watch

watch(nn, "UpsamplingNearest2d", "UpsamplingBilinear2d")
torch.manual_seed(0)


def initialisers():
    for fill in (init.uniform, init.normal, init.eye, init.xavier_uniform, init.xavier_normal):
        yield fill(torch.empty(2, 3))
    for fill in (init.kaiming_uniform, init.kaiming_normal, init.orthogonal):
        yield fill(torch.empty(2, 3))
    yield init.constant(torch.empty(2), 3), init.dirac(torch.empty(1, 1, 3)), init.sparse(torch.empty(4, 2), 0.5)


def layers():
    image = sample(1, 2, 2, 3)
    yield nn.UpsamplingNearest2d(scale_factor=2)(image), nn.UpsamplingBilinear2d((3, 5))(image)
    yield F.upsample_bilinear(image, scale_factor=2), F.upsample_nearest(image, (3, 5))
    yield nn.NLLLoss2d()(image, torch.ones(1, 2, 3, dtype=torch.long))
    yield default_collate([(1, 2.0), (3, 4.0)]), default_convert([1]), dist.reduce_op.SUM


class Halving(_LRScheduler):
    def get_lr(self):
        return [rate / 2**self.last_epoch for rate in self.base_lrs]


def training():
    weight = nn.Parameter(sample(3))
    checkpoint_sequential([torch.sin, torch.square], 2, weight).sum().backward()
    yield clip_grad_norm([weight], 0.1), weight.grad
    optimizer = torch.optim.SGD([weight], lr=1.0)
    own = Halving(optimizer)
    optimizer.step()
    own.step()
    yield own.get_lr(), StepLR(optimizer, 5).get_lr()


def cube(x):
    return (x**3).sum()


def transforms():
    x = sample(2)
    yield vmap(functorch.grad(cube))(sample(2, 2)), grad_and_value(cube)(x), functorch.hessian(cube)(x)
    yield functorch.jacrev(torch.sin)(x), functorch.jacfwd(torch.sin)(x), functorch.jvp(cube, (x,), (x,))
    yield functorch.vjp(torch.sin, x)[1](x), functorch.functionalize(cube)(x)


def contexts():
    class Double(torch.autograd.Function):
        @staticmethod
        @custom_fwd(cast_inputs=torch.float32)
        def forward(ctx, x):
            return 2 * x

        @staticmethod
        @custom_bwd
        def backward(ctx, gradient):
            return 2 * gradient

    x = sample(2).requires_grad_()
    yield torch.autograd.grad(Double.apply(x).sum(), x)
    cuda = torch.backends.cuda
    with torch.backends.cuda.sdp_kernel(enable_flash=False):
        yield cuda.flash_sdp_enabled(), cuda.math_sdp_enabled(), cuda.mem_efficient_sdp_enabled()
        yield cuda.cudnn_sdp_enabled()
    with torch.autocast("cpu", torch.float16), torch.cpu.amp.autocast():
        yield sample(2, 2) @ sample(2, 2)
    yield torch.cpu.amp.GradScaler(8.0).scale(sample(2))


unchanged(initialisers, layers, training, transforms, contexts)
