from torch.utils.checkpoint import checkpoint, checkpoint_sequential


def run(block, x):
    options = {"use_reentrant": False}
    return checkpoint(block, x, **options), checkpoint_sequential(block, 2, x, False)
