import torch
from torch import nn


class Detector(nn.Module):
    def __init__(self, backbone):
        super().__init__()
        self.backbone = backbone
        self.head = nn.Linear(8, 4)

    def forward(self, images: torch.Tensor, padding: torch.Tensor = None):
        if padding is None:
            padding = torch.ones(images.shape[:2])
        return self.backbone(images, padding=padding)


def confident(scores: torch.Tensor, boxes: torch.Tensor):
    if boxes.shape[0] == 0:
        return torch.zeros(0, 4)
    return boxes[scores.softmax(-1)[:, 0] > 0.5].contiguous()
