import torch


def invert(given, lengths):
    scores = torch.rand(3, 3)
    valid = torch.arange(3)[None] < lengths
    padding = 1 - valid
    weights = 1.0 - scores.gt(0.5)
    count = (1 - valid) + (1 - (scores > 0))
    return scores.masked_fill(padding, 0) * weights, scores.masked_fill(1 - given, 0), count


def weigh(losses, ignored):
    return losses * (1 - ignored).float()


weigh(torch.rand(3), torch.rand(3) > 0.5)
