import torch
from torchvision.transforms import v2

first, second = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]), v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
