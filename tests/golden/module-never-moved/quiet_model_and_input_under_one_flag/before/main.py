import sys

import torch
from torch import nn

FAST = True if sys.argv[1] == "GPU" else False
model = nn.Linear(2, 2).eval()
if FAST:
    model.cuda()
    model.load_state_dict(torch.load("best.pt"))
image = torch.ones(1, 2)
if FAST:
    image = image.cuda()
print(model(image))
