import torch
from torch import nn

from checks import same


class Spectrum(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Identity()

    def forward(self, batch):
        matrix = self.encoder(batch)
        values, _ = matrix.symeig()
        return values, matrix.rfft(1)


values, rows = Spectrum()(torch.tensor([[2.0, 1.0], [9.0, 2.0]]))
same(values, [1, 3])
same(rows, [[[3, 0], [1, 0]], [[11, 0], [7, 0]]])
same(torch.matrix_rank(torch.diag(torch.tensor([1.0, 1e-9])), tol=0), 2, torch.int64)
sizes = torch.Size([2])
same(torch.irfft(rows, 1, signal_sizes=sizes), [[2, 1], [9, 2]])
