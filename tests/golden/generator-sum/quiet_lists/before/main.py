import numpy as np


def sizes(rows):
    return np.sum([len(row) for row in rows]), sum(len(row) for row in rows)
