import torch
import torch.nn.functional as F
from torch import nn


def evaluate(model, loader):
    model.eval()
    with torch.no_grad():
        return sum(model(x).sum() for x in loader)


def between_batches(model, optimizer, loader):
    for epoch in range(3):
        model.train()
        for step, x in enumerate(loader):
            model(x).backward()
            optimizer.step()
            if step % 100 == 0:
                score = evaluate(model, loader)
                model.train()
                print(score)


def in_line(loader):
    model = nn.Sequential(nn.Linear(2, 2), nn.Dropout())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for epoch in range(3):
        model.train()
        for x in loader:
            model(x).sum().backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            print(model(loader[0]))


class Trainer:
    def __init__(self):
        self.model = nn.Sequential(nn.Linear(2, 2), nn.Dropout())
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.1)

    def train(self, loader):
        for x in loader:
            self.model(x).sum().backward()
            self.optimizer.step()

    def validate(self, loader):
        self.model.eval()
        return [self.model(x) for x in loader]

    def fit(self, loader):
        for epoch in range(3):
            self.validate(loader)
            self.model.train()
            self.train(loader)
