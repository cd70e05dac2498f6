import torch
from torch.cuda.amp import autocast, custom_bwd, custom_fwd


class Double(torch.autograd.Function):
    @staticmethod
    @custom_fwd(cast_inputs=torch.float32)
    def forward(ctx, x):
        return 2 * x

    @staticmethod
    @custom_bwd
    def backward(ctx, gradient):
        return 2 * gradient


@autocast()
def step(mixed):
    with autocast(
        mixed,  # from the command line
    ):
        pass


precision = torch.cuda.amp.autocast
