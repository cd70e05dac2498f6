def f(mask, x):
    return x * (~mask)
