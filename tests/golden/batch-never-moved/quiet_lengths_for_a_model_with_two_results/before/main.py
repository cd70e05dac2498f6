import torch
from torch.utils.data import DataLoader


def evaluate(model, dataset, decoder):
    for sounds, shares in DataLoader(dataset):
        lengths = shares.mul(sounds.size(1)).int()
        sounds = sounds.cuda()
        scores, sizes = model(sounds, lengths)
        decoder.decode(scores, sizes.item())
