import tensorflow as tf
from torch.autograd import Variable

weight = tf.Variable(0.0)
assert not isinstance(weight, Variable)
