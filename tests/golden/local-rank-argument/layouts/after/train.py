import argparse

import torch
import os

parser = argparse.ArgumentParser()
parser.add_argument('--local_rank', '--local-rank', type=int, default=os.environ.get('LOCAL_RANK', -1))  # set by the launcher


def without_default():
    other = argparse.ArgumentParser()
    other.add_argument(
        "--local_rank",
        "--local-rank",
        type=int,
        default=os.environ.get("LOCAL_RANK"),
    )


def required():
    argparse.ArgumentParser().add_argument("--local_rank", "--local-rank", type=int, required=True)
