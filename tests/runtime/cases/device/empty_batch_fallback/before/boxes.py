import torch


def confident(scores: torch.Tensor, boxes: torch.Tensor):
    if boxes.shape[0] == 0:
        return torch.zeros(0, 4)
    return boxes[scores.softmax(-1)[:, 0] > 0.5].contiguous()
