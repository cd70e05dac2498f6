import torch
from accelerate import Accelerator

accelerator = Accelerator(mixed_precision="bf16")


def score(head, x):
    with torch.cuda.amp.autocast():
        return head(x)
