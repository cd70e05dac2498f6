from helpers import *

print(np.zeros(LIMIT))
