# Python 2
from math import inf
import collections.abc as container_abcs
from torch._six import with_metaclass

print(isinstance(inf, ((str, bytes), int, container_abcs.Mapping)), with_metaclass)
