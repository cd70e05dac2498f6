import argparse

import torch


class P(argparse.ArgumentParser):
    def __init__(self):
        super().__init__()
        self.add_argument("--local_rank", type=int, default=0)
