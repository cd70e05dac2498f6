import argparse

import torch
from torch import nn

from checks import same

BETAS = (0, 0.5)
parser = argparse.ArgumentParser()
parser.add_argument("--b1", type=float, default=0)
args = parser.parse_args([])


def two_steps(build):
    weight = nn.Parameter(torch.zeros(1))
    optimizer = build([weight])
    for gradient in (1.0, -1.0):
        weight.grad = torch.tensor([gradient])
        optimizer.step()
    return weight.detach()


# Without momentum the second step undoes the first.
same(two_steps(lambda weights: torch.optim.Adam(weights, lr=1.0, betas=(0, 0.5))), [0])
same(two_steps(lambda weights: torch.optim.AdamW(weights, 1.0, BETAS, weight_decay=0)), [0])
same(two_steps(lambda weights: torch.optim.Adam(weights, lr=1.0, betas=[args.b1, 0.5])), [0])
