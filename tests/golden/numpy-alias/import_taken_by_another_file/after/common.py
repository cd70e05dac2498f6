import numpy as np

LIMIT = int(3)
