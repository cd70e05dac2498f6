from losses import L

L(reduction="none")
