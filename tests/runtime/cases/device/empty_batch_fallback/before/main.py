import runpy

import torch

from devices import GPU

chosen = runpy.run_path("boxes.py")["confident"]
for count in (3, 0):
    result = chosen(torch.randn(count, 2).to(GPU), torch.randn(count, 4).to(GPU))
    assert result.device == GPU, f"the result is on {result.device}"
