import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
from torch.utils.data import DataLoader, TensorDataset
import argparse

p = argparse.ArgumentParser()
p.add_argument("--gpu", action="store_true")
args = p.parse_args()
loader = DataLoader(TensorDataset(torch.randn(8, 4), torch.randint(0, 2, (8,))), batch_size=4)
model = nn.Linear(4, 2)
if args.gpu:
    model.cuda()
for x, y in loader:
    if args.gpu:
        x = x.cuda()
    print(F.cross_entropy(model(x), y).item())
