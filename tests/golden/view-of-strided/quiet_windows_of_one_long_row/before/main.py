import torch


def windows(tokens, count, length):
    for at in range(count):
        yield tokens[:, at * length : (at + 1) * length][:, 1:].view(-1)


print(list(windows(torch.arange(8)[None], 2, 4)))
