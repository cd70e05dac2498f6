import argparse

import torch

from options import add_launcher_options

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=0)
add_launcher_options(parser)
