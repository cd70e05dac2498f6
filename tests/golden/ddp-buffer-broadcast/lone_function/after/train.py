from torch.nn.parallel import DistributedDataParallel


def fit(net, left, right):
    wrapped = DistributedDataParallel(net, broadcast_buffers=False)
    distance = wrapped(left) - wrapped(right)
    distance.norm().backward()
