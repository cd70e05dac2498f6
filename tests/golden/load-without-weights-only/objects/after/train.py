from dataclasses import dataclass

import numpy as np
import torch
from torch import nn


@dataclass
class Config:
    width: int = 3


def run(folder, epoch, losses):
    torch.save(nn.Linear(2, 2).cuda(), f"{folder}/model_{epoch}.pt")
    torch.save({"best": np.mean(losses)}, "scores.pt")
    torch.save({"config": Config(width=4)}, "config.pt")
    with open(folder + "/model_%d.pt" % epoch, "rb") as file:
        model = torch.load(file, weights_only=False)
    with torch.serialization.safe_globals([Config]):
        config = torch.load("config.pt")
    return model, config, torch.load("scores.pt", weights_only=False)


def downloaded():
    return torch.load("published.bin", weights_only=False).eval()
