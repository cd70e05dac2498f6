import torch
from torch import nn

from checks import same


class Gap(nn.Module):
    def forward(self, guess, truth):
        return (guess - truth).abs().sum() / len(guess)


def evaluate(criterion, guess, truth):
    loss = criterion(guess, truth)
    hits = guess.eq(truth).view(-1).float().sum(0)
    return [loss.data.numpy()[0], loss.cpu().data[0], hits[0]], guess[0]


numbers, row = evaluate(Gap(), torch.tensor([[1.0], [5.0]]), torch.ones(2, 1))
assert numbers == [2.0, 2.0, 1.0] and all(type(number) is float for number in numbers), numbers
same(row, [1])
