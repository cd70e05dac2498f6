from torch.nn.parallel import DistributedDataParallel


def fit(net, left, right):
    net = DistributedDataParallel(net)
    (net(left) - net(right)).backward()
