import torch


def step(scaler: torch.cuda.amp.GradScaler):
    return torch.amp.GradScaler("cuda")
