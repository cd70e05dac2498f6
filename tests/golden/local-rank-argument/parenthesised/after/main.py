import argparse

import torch
import os

parser = argparse.ArgumentParser()
parser.add_argument(("--local_rank"), "--local-rank", type=int, required=False, default=os.environ.get("LOCAL_RANK"))
