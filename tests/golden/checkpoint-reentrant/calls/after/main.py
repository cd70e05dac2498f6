import torch.utils.checkpoint as cp


def run(block, x, *rest, **options):
    yield cp.checkpoint(block, x, *rest, use_reentrant=True)
    yield cp.checkpoint_sequential(block, 2, x, use_reentrant=True)
    yield cp.checkpoint(block, x, **options)
    yield cp.checkpoint(block, x, mask=None, use_reentrant=False)
