from torchvision.utils import make_grid

make_grid([], value_range=(0, 1))
