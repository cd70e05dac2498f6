from PIL import Image
from torchvision.transforms import v2

from recording import unchanged


def pixels():
    yield v2.ToTensor()(Image.new("RGB", (2, 1), (0, 51, 255))), v2.ToTensor()(Image.new("L", (1, 2), 7))


unchanged(pixels)
