import torchvision.transforms as T
