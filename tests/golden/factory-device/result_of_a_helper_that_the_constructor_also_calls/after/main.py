import torch
from torch import nn


class Game(nn.Module):
    def __init__(self, board):
        super().__init__()
        self.register_buffer("board", board)
        self.restart()

    def restart(self):
        return self.first_state()

    def first_state(self):
        scores = torch.zeros(2, device=self.board.device)
        return scores, torch.ones(2, device=scores.device)

    def play(self):
        return self.first_state()
