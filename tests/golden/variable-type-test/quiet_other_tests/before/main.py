import tensorflow as tf
import torch
from torch.autograd import Variable


def kinds(x):
    return isinstance(x, Variable), type(x) == tf.Variable, type(x) in (Variable, torch.Tensor)
