import argparse

import numpy as np
import torch

args = argparse.Namespace(a=1)
args.mean = np.zeros(3)
torch.save({"args": args}, "c.pt")
c = torch.load("c.pt", weights_only=False)
