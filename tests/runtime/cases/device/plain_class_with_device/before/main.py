import torch
from torch import nn

from devices import GPU, assert_same


class Agent:
    def __init__(self, device):
        torch.manual_seed(0)
        self.device = device
        self.policy = nn.Linear(3, 2).to(device)

    def act(self, state):
        return self.policy(torch.FloatTensor(state).unsqueeze(0))


assert_same(Agent(GPU).act([1, 2, 3]), Agent("cpu").act([1, 2, 3]))
