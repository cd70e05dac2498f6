import torch
from torch import nn

from devices import GPU

def export(model, device):
    model.to(device)
    model(torch.ones(1, 3, device=device))
    model.cpu()
    return model(torch.ones(1, 3))


export(nn.Linear(3, 3), GPU)
