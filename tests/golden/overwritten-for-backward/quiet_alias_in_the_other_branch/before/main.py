from torch import nn


class Editor(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(4, 4)

    def forward(self, x, is_code=False):
        if is_code:
            codes = x
        else:
            codes = self.encoder(x)
        codes[:, 0] = 0
        return codes
