import torch


def clear_top(weight, rows):
    result = torch.ones(weight.shape, device=weight.device)
    result[:rows] = torch.zeros(rows, weight.shape[1], dtype=weight.dtype)
    return result
