import torch
from torchvision.transforms import v2
from torchvision.transforms.v2 import ToTensor

first, second = v2.ToTensor(), ToTensor()
