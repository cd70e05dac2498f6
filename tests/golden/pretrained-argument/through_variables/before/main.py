from torchvision import models
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

ENCODERS = {"small": models.resnet18, "large": models.resnet50}


def build(size, dense, warm, custom):
    yield ENCODERS[size](pretrained=warm)
    either = models.segmentation.fcn_resnet50 if dense else models.resnet50
    yield either(pretrained=False), either(pretrained=True)
    yield (custom or models.vgg16)(pretrained=True)
    yield resnet_fpn_backbone("resnet34", pretrained=warm)
