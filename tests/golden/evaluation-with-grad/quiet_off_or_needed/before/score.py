import torch


def score(model, x):
    model.eval()
    return model(x).sum().item()


@torch.no_grad()
def report(model, x):
    print(score(model, x))


def saliency(model, x):
    model.eval()
    model(x).sum().backward()


def features(model, x):
    model.eval()
    return model(x)
