import torch

grids = torch.meshgrid(torch.ones(2), torch.ones(3)), torch.meshgrid(*[torch.ones(2)] * 2)
