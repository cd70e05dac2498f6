import torch


class Double(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(cast_inputs=torch.float32, device_type="cuda")
    def forward(ctx, x):
        return 2 * x

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx, gradient):
        return 2 * gradient


@torch.amp.autocast("cuda")
def step(mixed):
    with torch.amp.autocast(
        "cuda",
        enabled=mixed,  # from the command line
    ):
        pass


precision = torch.cuda.amp.autocast
