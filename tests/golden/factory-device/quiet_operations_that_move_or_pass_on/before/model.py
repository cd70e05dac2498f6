import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Aligner(nn.Module):
    def __init__(self):
        super().__init__()
        self.ctc = nn.CTCLoss()

    def loss(self, scores, frames, lengths):
        targets = torch.arange(1, scores.size(2)).unsqueeze(0)
        return self.ctc(scores.log_softmax(2), targets, frames, lengths)

    def forward(self, x):
        angles = torch.linspace(0, 1, x.size(1))
        return checkpoint(self.rotate, x.contiguous(), angles, use_reentrant=False)

    def rotate(self, x, angles):
        return x * angles.to(x.device)

    def centres(self, x):
        return x + self.cells(x.size(1), x.type())

    def cells(self, count, dtype):
        return torch.arange(count).type(dtype)

    def scattered(self, places: torch.Tensor):
        ones = torch.ones(places.size(1))
        return torch.sparse_coo_tensor(places, ones, (4, 4), device=places.device)

    def marked(self, grid: torch.Tensor, columns: torch.Tensor):
        rows = torch.arange(grid.size(0))
        return grid.index_put_((rows, columns), grid.max())
