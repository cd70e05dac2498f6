import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument('--local_rank', type=int, default=-1)  # set by the launcher


def without_default():
    other = argparse.ArgumentParser()
    other.add_argument(
        "--local_rank",
        type=int,
    )


def required():
    argparse.ArgumentParser().add_argument("--local_rank", type=int, required=True)
