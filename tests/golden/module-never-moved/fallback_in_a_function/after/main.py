import torch
import torch.nn as nn

torch.manual_seed(0)
device = "cuda"


def setup():
    global device
    if not torch.cuda.is_available():
        device = "cpu"


model = nn.Linear(4, 2).to(device)
setup()
print(model(torch.randn(4, 4).to(device)).sum().item())
