import torch
from accelerate import Accelerator

accelerator = Accelerator(mixed_precision="bf16")


def score(head, x):
    with torch.amp.autocast("cuda", dtype=torch.float16):
        return head(x)
