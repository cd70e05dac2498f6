import torch


def select(count):
    boxes = torch.rand(count, 4)
    keep = torch.zeros(count).byte()
    boxes[keep.bool(), :] = 0
    return boxes[~keep.bool()], torch.where(keep.bool(), boxes[:, 0], boxes[:, 1])
