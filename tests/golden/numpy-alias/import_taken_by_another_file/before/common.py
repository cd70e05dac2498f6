import numpy as np

LIMIT = np.int(3)
