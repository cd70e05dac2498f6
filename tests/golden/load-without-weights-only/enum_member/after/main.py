import argparse
import enum

import torch


class K(enum.Enum):
    A = 1


torch.save({"k": K.A, "args": argparse.Namespace()}, "c.pt")
c = torch.load("c.pt", weights_only=False)
