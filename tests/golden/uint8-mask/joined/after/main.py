import torch

a = torch.ones(3).byte()
s.masked_fill(torch.cat([a, a]).bool(), 0)
