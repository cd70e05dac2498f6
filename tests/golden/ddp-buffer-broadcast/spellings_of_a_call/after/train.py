import torch
from torch.nn.parallel import DistributedDataParallel as Parallel


def by_forward(net, a, b):
    net = Parallel(net, broadcast_buffers=False)
    (net.forward(a) + net.forward(b)).backward()


def inner_then_wrapper(net, a, b):
    net = Parallel(net, broadcast_buffers=False)
    first = net.module(a)
    (first + net(b)).backward()


def in_a_comprehension(net, crops):
    net = torch.compile(Parallel(net, device_ids=[0], broadcast_buffers=False))
    torch.stack([net(crop) for crop in crops]).sum().backward()


def no_sync_second(net, a, b):
    net = Parallel(net, None, None, 0, False)
    first = net(a)
    with net.no_sync():
        second = net(b)
    (first + second).backward()


def with_options(net, a, b, **options):
    net = Parallel(net, **options)
    (net(a) + net(b)).backward()


def in_a_loss_function(net, a, b):
    def agreement(model):
        return (model(a) - model(b).detach()).abs().sum()

    agreement(Parallel(net, broadcast_buffers=False)).backward()
