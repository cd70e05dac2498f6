from torch.nn.parallel import DistributedDataParallel as DDP


def wrap(model):
    return DDP(model, forward_sync_buffers=False)
