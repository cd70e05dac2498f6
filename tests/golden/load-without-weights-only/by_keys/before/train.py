import argparse
import os

import torch


def save_on_main(*args, **kwargs):
    torch.save(*args, **kwargs)


def train(model):
    args = argparse.ArgumentParser().parse_args()
    save_on_main({"model": model.state_dict(), "args": args}, os.path.join(args.out, "last.pth"))
    save_on_main({"queue": torch.zeros(3)}, os.path.join(args.out, "queue.pth"))
