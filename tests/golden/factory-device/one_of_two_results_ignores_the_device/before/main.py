import torch


def first_state(size, device):
    return torch.zeros(size, 8), torch.zeros(size, 8, device=device)
