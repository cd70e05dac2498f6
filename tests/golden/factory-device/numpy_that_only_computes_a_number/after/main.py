import numpy as np
import torch


def waves(x: torch.Tensor, count: int):
    pitches = torch.arange(1, count + 1, device=x.device)
    return np.sqrt(2.0 / count) * torch.sin(pitches * x.unsqueeze(-1))
