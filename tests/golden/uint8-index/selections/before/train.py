import torch


def select(count):
    boxes = torch.rand(count, 4)
    keep = torch.zeros(count).byte()
    boxes[keep, :] = 0
    return boxes[~keep], torch.where(keep, boxes[:, 0], boxes[:, 1])
