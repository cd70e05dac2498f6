from torch.nn.parallel import DistributedDataParallel as DDP


def wrap(model):
    return DDP(model, broadcast_buffers=False)
