import torch
from cell import Cell


class Simulator:
    def __init__(self):
        self.cell = Cell()
        self.state = 2 * [torch.zeros(1, 4)]

    def step(self, action):
        return self.cell(action, self.state)
