from torch import masked_fill as fill


def dropped(x, mask):
    return x * (1 - mask)


def blank(x, mask):
    return fill(x, mask, 0)
