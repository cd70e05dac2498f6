import random

import numpy as np

picks = np.random.choice([0.1, None]), np.random.choice(3), random.choice([None, (1, 2)])
