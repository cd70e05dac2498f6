import torch


def shifted(scores: torch.Tensor):
    device = scores.device
    return scores + torch.arange(scores.size(-1), device=device)
