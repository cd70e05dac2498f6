import torchvision

import transforms

prepare = transforms.Scale(256), torchvision.transforms.Resize(256)
