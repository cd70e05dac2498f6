import numpy as np

print(np.zeros(2, dtype=np.int).astype(np.float), -np.Inf, np.product([2]))


def convert(values, float):
    return values.astype(np.float)
