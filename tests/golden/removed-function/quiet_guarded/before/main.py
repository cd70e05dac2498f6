import numpy as np
import torch
from packaging import version

IS_OLD = version.parse(torch.__version__) < version.parse("1.9")


def by_attribute(a):
    if hasattr(torch, "linalg"):
        return torch.linalg.eigh(a)
    return torch.symeig(a, True)


def by_flag(a):
    return torch.symeig(a, True) if IS_OLD else torch.linalg.eigh(a)


def by_trial(a):
    try:
        return torch.linalg.eigh(a)
    except Exception:
        return torch.symeig(a, True)


def others(a, solver, torch):
    return np.linalg.eig(a), solver.solve(a), torch.solve(a, a)
