import torch
from torch import eye, solve

ranks = torch.linalg.matrix_rank(eye(2)), torch.linalg.matrix_rank(eye(3)), torch.linalg.matrix_rank(eye(4))
pair = solve(eye(2), eye(2))
