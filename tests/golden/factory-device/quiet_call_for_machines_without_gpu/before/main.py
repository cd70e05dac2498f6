import torch
from torch import nn


class Letters(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(9, 4)

    def forward(self, ids):
        return self.table(ids)


class Words(nn.Module):
    def __init__(self):
        super().__init__()
        self.letters = Letters()

    def forward(self, word):
        ids = torch.LongTensor([ord(one) % 9 for one in word])
        if torch.cuda.is_available():
            return self.letters(ids.cuda())
        else:
            return self.letters(ids)
