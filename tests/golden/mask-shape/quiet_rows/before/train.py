import torch


def mine(scores, count, given):
    labels = torch.zeros(len(scores), dtype=torch.long)
    losses = scores.gather(1, labels.view(-1, 1))
    losses[labels > 0] = 0
    others = scores.gather(1, given.view(-1, 1))
    others[given > 0] = 0
    return losses, others
