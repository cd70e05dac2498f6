"""Programs whose fixes have the shapes that matter in a review."""

from tests.cli.programs import TWICE, WIPED

HEAD, FUNCTION = TWICE.split("\n\n\n")

# Two fixes on one line, and one more below.
FACTORIES = """\
import torch
from torch import nn


class Shift(nn.Module):
    def forward(self, x):
        y = (x + torch.ones(x.shape[0])) * torch.arange(x.shape[0])
        return y


class Pad(nn.Module):
    def forward(self, x):
        return x + torch.zeros(x.shape[0])


def run(batch):
    return Shift().cuda()(batch.cuda()), Pad().cuda()(batch.cuda())
"""

# The wrap is in one file, and the second forward pass in another.
WRAP = """\
from torch.nn.parallel import DistributedDataParallel

from loop import step


def train(model, left, right):
    wrapped = DistributedDataParallel(model)
    step(wrapped, left, right)
"""
ONE_FORWARD = """\
def step(model, left, right):
    loss = model(left).sum()
    loss.backward()
"""
TWO_FORWARDS = ONE_FORWARD.replace("    loss.b", "    loss = loss + model(right).sum()\n    loss.b")

# The fix needs `import os`.
LOCAL_RANK = """\
import argparse

import torch

torch.distributed.init_process_group("gloo")
parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int, default=1)
parser.add_argument("--local_rank", type=int, default=0)
args = parser.parse_args()
torch.cuda.set_device(args.local_rank)
"""

MIXED = {"pairs.py": TWICE, "train.py": WIPED, "layers.py": FACTORIES}


def repeated(times: int) -> str:
    """The same bug in as many functions."""
    return "\n\n".join([HEAD + "\n", *(FUNCTION.replace("compare", f"compare_{n}") for n in range(times))])
