from torch.optim.lr_scheduler import StepLR

scheduler = StepLR(optimizer, 3, verbose=True)
