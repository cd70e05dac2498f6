import argparse

from torch import optim

BETAS = (0, 0.9)
parser = argparse.ArgumentParser()
parser.add_argument("--beta-1", type=float, default=0)
parser.add_argument("--beta-2", type=float, default=0.9)
args = parser.parse_args()


def build(weights):
    return [
        optim.Adam(weights, 1e-4, [0.0, 0.99]),
        optim.AdamW(weights, betas=tuple(map(float, BETAS))),
        optim.Adam(weights, betas=(float(args.beta_1), args.beta_2)),
    ]
