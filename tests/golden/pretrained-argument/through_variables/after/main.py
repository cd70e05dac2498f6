from torchvision import models
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

ENCODERS = {"small": models.resnet18, "large": models.resnet50}


def build(size, dense, warm, custom):
    yield ENCODERS[size](weights="IMAGENET1K_V1" if warm else None)
    either = models.segmentation.fcn_resnet50 if dense else models.resnet50
    yield either(weights=None), either(pretrained=True)
    yield (custom or models.vgg16)(pretrained=True)
    yield resnet_fpn_backbone("resnet34", weights="IMAGENET1K_V1" if warm else None)
