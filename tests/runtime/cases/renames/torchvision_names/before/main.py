import warnings
from unittest import mock

import torch
import torchvision.models as models
import torchvision.transforms.functional_tensor as F_t
from PIL import Image
from torchvision import transforms, utils
from torchvision.models.utils import load_state_dict_from_url

from checks import same

warnings.filterwarnings("error", message=".*deprecated since 0.13")

assert load_state_dict_from_url is torch.hub.load_state_dict_from_url
assert (Image.ANTIALIAS, Image.LINEAR, Image.CUBIC) == (1, 2, 3)
picture = Image.new("RGB", (8, 4))
assert transforms.Scale(2)(picture).size == (4, 2) and transforms.RandomSizedCrop(3)(picture).size == (3, 3)
same(F_t.hflip(torch.tensor([[[1.0, 2.0]]])), [[[2, 1]]])
same(F_t.rgb_to_grayscale(torch.ones(3, 1, 1)), [[[0.9999]]])
same(utils.make_grid(torch.zeros(1, 3, 1, 1), normalize=True, range=(-1, 1)), [[[0.5]]] * 3)

with mock.patch.object(models.resnet, "_resnet", lambda block, layers, weights, progress: weights):
    assert models.resnet50(pretrained=True) is models.ResNet50_Weights.IMAGENET1K_V1
    assert [models.resnet18(pretrained=flag) for flag in (0, 1)] == [None, models.ResNet18_Weights.IMAGENET1K_V1]
