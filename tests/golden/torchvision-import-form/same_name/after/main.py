import os
from torchvision import datasets
from torchvision import models  # the backbones
