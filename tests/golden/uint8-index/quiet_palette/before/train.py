import numpy as np
import torch


def colour(scores):
    labels = scores.argmax(0).byte()
    palette = np.zeros((256, 3))
    return palette[labels], torch.rand(256, 3)[labels.long()]
