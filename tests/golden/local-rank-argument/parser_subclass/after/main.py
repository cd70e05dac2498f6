import argparse

import torch
import os


class P(argparse.ArgumentParser):
    def __init__(self):
        super().__init__()
        self.add_argument("--local_rank", "--local-rank", type=int, default=os.environ.get("LOCAL_RANK", 0))
