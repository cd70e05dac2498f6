import torch

print(torch.ones(1).cuda())
