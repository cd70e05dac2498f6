import torch


def windows(tokens, length):
    for at in range(tokens.numel() // length):
        yield tokens[:, at * length : (at + 1) * length][:, 1:].view(-1)


print(list(windows(torch.arange(8)[None], 4)))
