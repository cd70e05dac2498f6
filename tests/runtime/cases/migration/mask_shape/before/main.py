import torch

from checks import same

labels = torch.tensor([[0, 1, 0], [1, 1, 0]])
positive = labels > 0
losses = 1 + torch.arange(12.0).view(6, 2).gather(1, labels.view(-1, 1))
losses[positive] = 0
same(losses, [[1], [0], [5], [0], [0], [11]])
