import torch

with torch.library._scoped_library("shapes", "DEF") as operators:
    pass
