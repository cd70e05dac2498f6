import torch
import torch._six
from torch import _six

print(torch._six.inf, _six.string_classes, torch._six.container_abcs.Mapping)
