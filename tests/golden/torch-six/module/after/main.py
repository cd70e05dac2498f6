import torch
from math import inf
from collections import abc

print(inf, (str, bytes), abc.Mapping)
