import numpy as np

options = (None, (0.1, None), (0.3, None))

np.random.seed(0)
as_before = [np.random.choice(np.array(options, dtype=object)) for _ in range(20)]
np.random.seed(0)
assert [np.random.choice(options) for _ in range(20)] == as_before
