import compat
import torch

values, vectors = torch.symeig(torch.eye(2), True)
