import torch

loader = torch.utils.data.DataLoader([1], collate_fn=torch.utils.data.default_collate)
print(torch.utils.data.default_convert([1]), torch.utils.data.default_collate([1]))
