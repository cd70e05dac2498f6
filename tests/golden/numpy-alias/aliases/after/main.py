import numpy as np

print(np.zeros(2, dtype=int).astype(float), -np.inf, np.prod([2]))


def convert(values, float):
    return values.astype(np.float)
