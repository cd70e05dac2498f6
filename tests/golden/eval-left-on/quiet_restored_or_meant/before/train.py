import torch
import torch.nn.functional as F
from torch import nn


def restores(model, x):
    was_training = model.training
    model.eval()
    score = model(x)
    if was_training:
        model.train()
    return score


def leaves(model, x):
    model.eval()
    return model(x)


def restored(model, optimizer, loader):
    model.train()
    for x in loader:
        model(x).backward()
        optimizer.step()
        restores(model, x)


def each_epoch(model, optimizer, loader):
    for epoch in range(3):
        model.train()
        for x in loader:
            model(x).backward()
            optimizer.step()
        leaves(model, x)


def at_the_end(model, optimizer, loader, epochs):
    model.train()
    for epoch in range(epochs):
        for x in loader:
            model(x).backward()
            optimizer.step()
        if epoch == epochs - 1:
            leaves(model, x)


def distil(loader):
    student, teacher = nn.Linear(2, 2), nn.Linear(2, 2)
    optimizer = torch.optim.SGD(student.parameters(), lr=0.1)
    for x in loader:
        leaves(teacher, x)
        F.mse_loss(student(x), teacher(x)).backward()
        optimizer.step()


def without_dropout(loader):
    model = nn.Sequential(nn.Linear(2, 2), nn.Dropout())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for epoch in range(3):
        model.eval()
        for x in loader:
            model(x).sum().backward()
            optimizer.step()
