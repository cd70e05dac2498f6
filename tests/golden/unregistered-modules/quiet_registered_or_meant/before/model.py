import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, given):
        super().__init__()
        self.layers = []
        for _ in range(2):
            self.layers.append(nn.Linear(3, 3))
        self.body = nn.Sequential(*self.layers)
        self.heads = [nn.Linear(3, 3) for _ in range(2)]
        for number, head in enumerate(self.heads):
            setattr(self, f"head{number}", head)
        self.later = [nn.Linear(3, 3) for _ in range(2)]
        self.later = nn.ModuleList(self.later)
        self.activations = [nn.ReLU(), nn.Tanh()]
        self.teacher = [nn.Linear(3, 3)]
        self.borrowed = [given, given]


class Ensemble(object):
    def __init__(self):
        self.members = [nn.Linear(3, 3) for _ in range(2)]
