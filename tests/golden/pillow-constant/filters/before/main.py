import PIL.Image
from PIL import Image

FILTERS = Image.ANTIALIAS, PIL.Image.CUBIC
