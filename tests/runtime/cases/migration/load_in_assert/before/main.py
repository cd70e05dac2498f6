import argparse

import torch as pt

options = argparse.Namespace(rate=0.5)
options.steps = 3
pt.save({"options": options}, "run.pt")
assert pt.load("run.pt")["options"] == options
