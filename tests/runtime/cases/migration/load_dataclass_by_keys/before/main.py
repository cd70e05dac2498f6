import os
from dataclasses import dataclass
from types import SimpleNamespace

import torch

from checks import same


@dataclass
class Config:
    width: int = 2


def save(state, path):
    torch.save(state, path)


def restore(path):
    state = torch.load(path)
    return state["config"], state["progress"], state["weight"]


name = os.environ.get("CHECKPOINT", "last.pt")
save({"config": Config(3), "progress": SimpleNamespace(epoch=4), "weight": torch.ones(2)}, name)
config, progress, weight = restore(name)
assert (config, progress.epoch) == (Config(3), 4)
same(weight, [1, 1])
