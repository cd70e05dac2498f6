import torch
from torch.nn.utils.rnn import pack_padded_sequence


def packed(x, lengths):
    return pack_padded_sequence(x, lengths)


def transcribe(model, sound):
    sound = sound.cuda()
    lengths = torch.tensor([sound.size(0)])
    return model(sound, lengths)
