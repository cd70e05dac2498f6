import torch


def accuracy(output, target, topk=(1,)):
    _, pred = output.topk(max(topk), 1, True, True)
    pred = pred.t()
    correct = pred.eq(target.view(1, -1).expand_as(pred))
    return [correct[:k].view(-1).float().sum(0) for k in topk]


def top_five(output, target):
    correct = target[None] == torch.topk(output, 5).indices.T
    return correct[:5].view(-1).sum()
