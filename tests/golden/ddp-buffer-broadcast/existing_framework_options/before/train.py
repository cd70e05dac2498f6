from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, InitProcessGroupKwargs
from lightning.fabric import Fabric
from lightning.fabric.strategies import DDPStrategy
from ray.train.torch import prepare_model


def with_handler(net, a, b):
    handler = DistributedDataParallelKwargs(find_unused_parameters=True)
    accelerator = Accelerator(kwargs_handlers=[handler])
    net = accelerator.prepare(net)
    accelerator.backward(net(a) + net(b))


def with_another_handler(net, optimizer, a, b):
    accelerator = Accelerator(kwargs_handlers=[InitProcessGroupKwargs()])
    optimizer, net = accelerator.prepare(optimizer, net)
    accelerator.backward(net(a) + net(b))


def spawned(net, a, b):
    fabric = Fabric(devices=2, strategy="ddp_spawn")
    net = fabric.setup_module(net)
    fabric.backward(net(a) + net(b))


def launched(a, b):
    Fabric(devices=2, strategy=DDPStrategy(static_graph=False)).launch(worker, a, b)


def worker(fabric, a, b):
    net = fabric.setup(a.network)
    fabric.backward(net(a) + net(b))


def with_named_options(net, a, b):
    options = {"find_unused_parameters": True}
    net = prepare_model(net, parallel_strategy_kwargs=options)
    (net(a) + net(b)).backward()


def sharded(net, a, b):
    net = prepare_model(net, parallel_strategy="fsdp")
    (net(a) + net(b)).backward()
