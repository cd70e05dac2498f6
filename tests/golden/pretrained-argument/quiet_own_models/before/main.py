import torchvision

import models

print(models.resnet50(pretrained=True), torchvision.models.resnet50("DEFAULT"), torchvision.models.resnet50())
