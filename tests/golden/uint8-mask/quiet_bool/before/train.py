import torch


def hide(scores, image, given):
    pixels = image.to(torch.uint8)
    scores = scores.masked_fill(pixels > 127, 0).masked_fill(pixels.bool(), 0)
    return scores.masked_fill(given, 0).masked_fill(~pixels.to(torch.bool), 0)
