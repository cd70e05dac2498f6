import torchvision
from torchvision import models
from torchvision.models.resnet import resnet18


def build(arch, flag):
    yield models.resnet50(pretrained=True), models.vgg16(True, False), resnet18(pretrained=not flag)
    yield torchvision.models.detection.ssd300_vgg16(pretrained=False, pretrained_backbone=True)
    yield models.__dict__[arch](pretrained=True), getattr(models, arch)(pretrained=flag)
    yield models.quantization.resnet18(pretrained=True, quantize=flag)
