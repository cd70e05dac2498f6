import torch
from torch import nn


class Whitening(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(4, 4)

    def forward(self, batch):
        features = self.encoder(batch)
        return torch.linalg.eigh(features.t() @ features, UPLO="U")


def spectrum(matrix, solver):
    yield torch.linalg.eigvalsh(matrix, UPLO="U")
    yield torch.view_as_real(torch.linalg.eigvals(matrix))
    yield solver.eig(), solver.solve(torch.ones(2))
