import torch

TORCH_MAJOR = int(torch.__version__.split(".")[0])
if TORCH_MAJOR < 2:
    from torch._six import inf
else:
    from torch import inf

print(inf)
