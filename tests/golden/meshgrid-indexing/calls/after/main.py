import torch

grids = torch.meshgrid(torch.ones(2), torch.ones(3), indexing="ij"), torch.meshgrid(*[torch.ones(2)] * 2, indexing="ij")
