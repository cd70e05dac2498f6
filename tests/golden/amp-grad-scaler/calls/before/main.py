from torch.cuda.amp import GradScaler

first, second = GradScaler(), GradScaler(1024.0, enabled=False)
