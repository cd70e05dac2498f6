import warnings

import torch

from checks import same

warnings.filterwarnings("error", message=".*uint8")

scores = torch.tensor([1.0, 2.0, 3.0])
keep = torch.ByteTensor([1, 0, 2])
same(scores[keep], [1, 3])
same(torch.where(keep, scores, -scores), [1, -2, 3])
