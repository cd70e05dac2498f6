import contextlib

import torch

try:
    mixed = torch.cuda.amp.autocast
except:
    mixed = contextlib.nullcontext
