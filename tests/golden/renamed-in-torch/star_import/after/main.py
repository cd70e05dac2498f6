from common import *

nn.init.constant_(nn.Linear(1, 1).bias, 0)
