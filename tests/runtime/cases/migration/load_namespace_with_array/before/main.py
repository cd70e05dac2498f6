import argparse

import numpy as np
import torch

options = argparse.Namespace(rate=0.5)
options.mean = np.ones(3)
torch.save({"options": options}, "run.pt")
loaded = torch.load("run.pt")
assert loaded["options"].mean.sum() == 3
