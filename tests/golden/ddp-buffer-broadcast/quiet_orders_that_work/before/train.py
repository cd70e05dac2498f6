from torch.nn.parallel import DistributedDataParallel as DDP


def backward_after_each(net, a, b):
    net = DDP(net)
    net(a).sum().backward()
    net(b).sum().backward()


def detached_first(net, a, b):
    net = DDP(net)
    target = net(a).detach()
    (net(b) - target).sum().backward()


def no_sync_first(net, a, b):
    net = DDP(net)
    with net.no_sync():
        first = net(a)
    (first + net(b)).backward()


def wrapper_then_inner(net, a, b):
    net = DDP(net)
    (net(a) + net.module(b)).backward()


def skipped_batches(net, batches):
    net = DDP(net)
    seen = 0
    for batch in batches:
        loss = net(batch).sum()
        seen += loss
        if loss.isnan():
            continue
        loss.backward()


def opposite_tests(net, batch, mixup):
    net = DDP(net)
    if mixup:
        out = net(batch.flip(0))
    if not mixup:
        out = net(batch)
    out.sum().backward()


def ensemble(members, batch):
    wrapped = [DDP(member) for member in members]
    sum(member(batch) for member in wrapped).backward()


def switched_off_afterwards(net, a, b):
    net = DDP(net)
    net.broadcast_buffers = False
    (net(a) + net(b)).backward()
