import torch


def update(p, state, beta, rate, x, y):
    grad = p.grad.data
    grad = grad.add(0.1, p.data)
    state["mean"].mul_(beta).add_(1 - beta, grad)
    state["square"].addcmul_(1 - beta, grad, grad)
    p.data.addcdiv_(-rate, state["mean"], state["square"].sqrt())
    x.addmm_(1, -2, y, y.t())
    return torch.add(x, 2, y, out=x), torch.addmm(0.5, x, 2, y, y)
