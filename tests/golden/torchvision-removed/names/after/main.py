from torchvision import transforms
from torch.hub import load_state_dict_from_url
from torchvision.transforms import Compose, RandomResizedCrop
from torchvision.transforms.functional_tensor import _blend
from torchvision.transforms.functional import hflip, vflip, rgb_to_grayscale

prepare = Compose([transforms.Resize(256), RandomResizedCrop(224), hflip, vflip])
