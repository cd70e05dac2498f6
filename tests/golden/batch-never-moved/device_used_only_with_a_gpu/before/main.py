import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
from torch.utils.data import DataLoader, TensorDataset

loader = DataLoader(TensorDataset(torch.randn(8, 4), torch.randint(0, 2, (8,))), batch_size=4)


def train(model, loader, device="cuda"):
    if torch.cuda.is_available():
        model.to(device)
    for x, y in loader:
        if torch.cuda.is_available():
            x = x.to(device)
        print(F.cross_entropy(model(x), y).item())


train(nn.Linear(4, 2), loader)
