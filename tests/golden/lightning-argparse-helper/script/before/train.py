import argparse

from pytorch_lightning import Trainer

parser = Trainer.add_argparse_args(argparse.ArgumentParser())
trainer = Trainer.from_argparse_args(parser.parse_args())
