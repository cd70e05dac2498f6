from torchvision.models import resnet18


def build(config, weights):
    return resnet18(config.pretrained), resnet18(weights)
