import torchvision.transforms.functional_tensor as F_t
from torchvision import transforms
from torchvision.models.utils import load_state_dict_from_url
from torchvision.transforms import Compose, RandomSizedCrop
from torchvision.transforms.functional_tensor import _blend, rgb_to_grayscale

prepare = Compose([transforms.Scale(256), RandomSizedCrop(224), F_t.hflip, F_t.vflip])
