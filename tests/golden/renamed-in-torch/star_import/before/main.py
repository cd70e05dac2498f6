from common import *

nn.init.constant(nn.Linear(1, 1).bias, 0)
