import torch
from torch import masked_select as pick

pick(s, (s > 0).type(torch.ByteTensor))
