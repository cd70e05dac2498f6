def constant(size):
    return [0] * size
