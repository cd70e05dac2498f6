import torch
from torch.utils.data._utils import collate

loader = torch.utils.data.DataLoader([1], collate_fn=torch.utils.data._utils.collate.default_collate)
print(collate.default_convert([1]), collate.default_collate([1]))
