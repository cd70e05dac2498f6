import torch.multiprocessing as mp
from ray.train.torch import TorchTrainer, prepare_model
from torch import nn


def worker(rank, net, a):
    net = nn.parallel.DistributedDataParallel(net, broadcast_buffers=False)
    (net(a) + net(a)).backward()


def ray_worker(config):
    net = prepare_model(config["net"], parallel_strategy_kwargs={"broadcast_buffers": False})
    (net(1) + net(2)).backward()


mp.spawn(worker, args=(nn.BatchNorm1d(3), None))
TorchTrainer(ray_worker, train_loop_config={"net": nn.BatchNorm1d(3)})
