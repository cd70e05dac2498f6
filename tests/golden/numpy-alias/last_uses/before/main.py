import os

import numpy as np

print(np.int(os.sep), np.float(2), np.int(3))
