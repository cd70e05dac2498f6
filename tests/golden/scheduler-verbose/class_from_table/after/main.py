from torch.optim.lr_scheduler import ExponentialLR, StepLR

K = {"a": StepLR, "b": ExponentialLR}
s = K[name](opt, 1)
