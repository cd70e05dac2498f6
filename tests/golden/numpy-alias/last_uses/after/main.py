import os

print(int(os.sep), float(2), int(3))
