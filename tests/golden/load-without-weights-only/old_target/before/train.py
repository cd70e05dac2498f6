import argparse

import torch

torch.save(argparse.Namespace(width=3), "args.pt")
args = torch.load("args.pt")
