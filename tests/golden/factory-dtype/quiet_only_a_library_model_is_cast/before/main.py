import torch
from forecasting import Pipeline
from torch import nn


class Borrowed(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = Pipeline.from_pretrained("base", torch_dtype=torch.bfloat16)


class Own(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 1)

    def forward(self, x):
        padding = torch.zeros(len(x), 2, device=x.device)
        return self.fc(torch.cat([x, padding], 1))
