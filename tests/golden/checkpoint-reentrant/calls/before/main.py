import torch.utils.checkpoint as cp


def run(block, x, *rest, **options):
    yield cp.checkpoint(block, x, *rest)
    yield cp.checkpoint_sequential(block, 2, x)
    yield cp.checkpoint(block, x, **options)
    yield cp.checkpoint(block, x, mask=None)
