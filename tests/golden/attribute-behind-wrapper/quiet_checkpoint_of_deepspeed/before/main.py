import deepspeed
from torch import nn


def save(model, scaler):
    if scaler is None:
        model.save_checkpoint("out")


def main(args):
    model = nn.Linear(2, 2)
    start = deepspeed.initialize
    if args.zero:
        model, *_ = start(model=model)
    elif args.distributed:
        model = nn.parallel.DistributedDataParallel(model)
    save(model, args.scaler)
