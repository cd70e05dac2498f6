import torch

torch.symeig = lambda a, eigenvectors=False: torch.linalg.eigh(a)
