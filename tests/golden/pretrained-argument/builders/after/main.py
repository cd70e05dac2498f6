import torchvision
from torchvision import models
from torchvision.models.resnet import resnet18


def build(arch, flag):
    yield models.resnet50(weights="IMAGENET1K_V1"), models.vgg16(weights="IMAGENET1K_V1", progress=False), resnet18(weights=None if flag else "IMAGENET1K_V1")
    yield torchvision.models.detection.ssd300_vgg16(weights=None, weights_backbone="IMAGENET1K_FEATURES")
    yield models.__dict__[arch](weights="IMAGENET1K_V1"), getattr(models, arch)(weights="IMAGENET1K_V1" if flag else None)
    yield models.quantization.resnet18(pretrained=True, quantize=flag)
