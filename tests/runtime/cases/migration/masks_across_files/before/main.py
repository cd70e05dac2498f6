import torch
from masking import blank, dropped

x = torch.tensor([1.0, -2.0, 3.0, -4.0])
kept = dropped(x, x > 0)
assert kept.dtype == x.dtype and kept.tolist() == [0.0, -2.0, 0.0, -4.0]
half = torch.tensor([1, 0], dtype=torch.uint8)
assert blank(x, torch.cat([half, half])).tolist() == [0.0, -2.0, 0.0, -4.0]
