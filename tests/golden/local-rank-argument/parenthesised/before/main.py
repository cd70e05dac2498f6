import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument(("--local_rank"), type=int, required=False)
