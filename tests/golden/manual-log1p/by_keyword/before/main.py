import torch


def softplus(x, result):
    return torch.log(out=result, input=1 + x.exp())
