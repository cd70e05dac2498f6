import torch
from PIL import Image


class Tint:
    def __init__(self):
        self.scale = torch.Tensor([0.2, 0.1, 0.1])
        self.axes = torch.eye(3)

    def __call__(self, image):
        shift = self.axes.type_as(image).mul(self.scale.view(1, 3)).sum(1)
        return image.add(shift.view(3, 1, 1))


def opened(path):
    return Image.open(path)
