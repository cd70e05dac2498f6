import torch

from recording import sample, unchanged


def product(x):
    with torch.cpu.amp.autocast():
        mixed = torch.mm(x, x)
    with torch.cuda.amp.autocast(enabled=False):
        return mixed, torch.norm(x, dim=1), torch.norm(x, p=1.0)


def results():
    yield product(sample(2, 2)), torch.jit.script(product)(sample(2, 2))


unchanged(results)
