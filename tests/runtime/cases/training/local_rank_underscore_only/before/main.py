import argparse
import os

import torch


def rank_for(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("--local_rank", type=int, default=-1)
    return parser.parse_args(argv).local_rank


assert rank_for([]) == -1
assert rank_for(["--local_rank=2"]) == 2
assert rank_for(["--local-rank=3"]) == 3
os.environ["LOCAL_RANK"] = "1"
assert torch.device("cuda", rank_for([])).index == 1
