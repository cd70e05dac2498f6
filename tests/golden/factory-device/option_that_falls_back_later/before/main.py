import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(0)
import argparse

p = argparse.ArgumentParser()
p.add_argument("--device", default="cuda")
args = p.parse_args()
y = torch.zeros(4, dtype=torch.long)
if not torch.cuda.is_available():
    args.device = "cpu"
model = nn.Linear(4, 2).to(args.device)
print(F.cross_entropy(model(torch.randn(4, 4).to(args.device)), y).item())
