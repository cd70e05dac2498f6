from data import make_loader
from engine import train_one_epoch


def main(model, data):
    loader = make_loader(data, True)
    for epoch in range(10):
        train_one_epoch(model, loader)
