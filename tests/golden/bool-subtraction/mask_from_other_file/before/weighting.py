def f(mask, x):
    return x * (1 - mask)
