import torch
from torch import nn


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTMCell(4, 4)

    def forward(self, action, state):
        both = torch.cat([action, action], 1)
        return self.rnn(both, state)
