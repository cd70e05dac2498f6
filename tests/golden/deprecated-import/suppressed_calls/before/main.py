import torch
from torch import ger
from torch.cuda.amp import autocast

with autocast():
    ger(torch.ones(1), torch.ones(1))  # noqa: TOR101
with autocast(False):  # noqa: TOR101
    pass
