import torch
from torch import outer as ger
from torch.cuda.amp import autocast

with torch.amp.autocast("cuda"):
    ger(torch.ones(1), torch.ones(1))  # noqa: TOR101
with autocast(False):  # noqa: TOR101
    pass
