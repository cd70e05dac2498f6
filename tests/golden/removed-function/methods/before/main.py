import torch
from torch import nn


class Whitening(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(4, 4)

    def forward(self, batch):
        features = self.encoder(batch)
        return (features.t() @ features).symeig(eigenvectors=True)


def spectrum(matrix, solver):
    yield matrix.symeig().eigenvalues
    yield matrix.eig(eigenvectors=False)[0]
    yield solver.eig(), solver.solve(torch.ones(2))
