import numpy as np
import torch

grids = torch.meshgrid(torch.ones(2), indexing="xy"), np.meshgrid([1], [2])
