import PIL.Image
from PIL import Image

FILTERS = Image.LANCZOS, PIL.Image.BICUBIC
