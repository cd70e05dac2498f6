import torch

first, second = torch.amp.GradScaler("cuda"), torch.amp.GradScaler("cuda", 1024.0, enabled=False)
