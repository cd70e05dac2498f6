import torch

from checks import same

keep = torch.ByteTensor([1, 0, 1])
same(torch.arange(3.0)[~keep], [1])
