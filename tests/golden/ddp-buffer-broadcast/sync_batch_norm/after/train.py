from torch import nn


def fit(net, a, b):
    net = nn.SyncBatchNorm.convert_sync_batchnorm(net)
    net = nn.parallel.DistributedDataParallel(net, broadcast_buffers=False)
    (net(a) + net(b)).backward()
