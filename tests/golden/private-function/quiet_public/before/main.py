import torch

torch.utils.data.default_collate([1])
