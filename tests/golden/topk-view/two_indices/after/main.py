import torch


def acc(out, t, k):
    pred = out.topk(5).indices.T
    hit = torch.eq(pred, t.view(1, -1).expand_as(pred))
    return [hit[:k, :].reshape(-1).sum() for k in (1, 5)]
