from numpy import random

SIZES = [(1,), (1, 2)]


class Crop:
    def __init__(self):
        self.limits = (None, (0.1, None))

    def __call__(self):
        return random.choice(self.limits), random.choice(SIZES, p=[0.9, 0.1])
