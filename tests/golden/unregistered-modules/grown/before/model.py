from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [nn.Linear(3, 3)]
        for _ in range(2):
            self.layers += [nn.Linear(3, 3)]
        self.convs = list()
        for _ in range(2):
            conv = nn.Conv1d(1, 1, 1)
            nn.init.zeros_(conv.weight)
            self.convs.append(conv)
