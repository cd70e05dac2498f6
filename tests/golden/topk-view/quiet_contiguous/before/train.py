def accuracy(output, target, k):
    pred = output.topk(k, 1)[1]
    across = pred.t().eq(target[None])
    along = pred.eq(target[:, None])
    return across[:k].contiguous().view(-1), across[:1].view(-1), along[:k].view(-1), output[:k].view(-1)
