import torch


def update(p, state, beta, rate, x, y):
    grad = p.grad.data
    grad = grad.add(p.data, alpha=0.1)
    state["mean"].mul_(beta).add_(grad, alpha=1 - beta)
    state["square"].addcmul_(grad, grad, value=1 - beta)
    p.data.addcdiv_(state["mean"], state["square"].sqrt(), value=-rate)
    x.addmm_(y, y.t(), beta=1, alpha=-2)
    return torch.add(x, y, out=x, alpha=2), torch.addmm(x, y, y, beta=0.5, alpha=2)
