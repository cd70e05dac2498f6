import argparse

import torch

parser = argparse.ArgumentParser()
if torch.__version__ < "2":
    parser.add_argument("--local_rank", type=int)
