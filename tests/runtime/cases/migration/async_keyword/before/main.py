import torch

from checks import same

source = torch.tensor([1.0, 2.0])
if torch.cuda.is_available():
    source = source.cuda(async=True)
same(torch.zeros(2).copy_(source, async=True), [1, 2])
assert source.sum().data[0] == 3.0
