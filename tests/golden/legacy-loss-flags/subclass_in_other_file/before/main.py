from losses import L

L(reduce=False)
