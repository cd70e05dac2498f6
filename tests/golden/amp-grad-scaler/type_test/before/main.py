from torch.cuda import amp

assert isinstance(amp.GradScaler(), amp.GradScaler)
