import torch


def mine(scores, batch, anchors):
    labels = torch.LongTensor(batch, anchors)
    positive = labels > 0
    losses = -scores.gather(1, labels.view(-1, 1))
    losses[positive.reshape(-1, 1)] = 0
    return losses
