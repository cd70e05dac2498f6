from torch import nn


def fit(net, a, b):
    net = nn.SyncBatchNorm.convert_sync_batchnorm(net)
    net = nn.parallel.DistributedDataParallel(net)
    (net(a) + net(b)).backward()
