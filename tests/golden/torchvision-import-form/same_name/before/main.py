import os, torchvision.datasets as datasets
import torchvision.models as models  # the backbones
