from torch.linalg import lstsq, solve

try:
    from torch.linalg import matrix_rank
except ImportError:
    from torch import matrix_rank

print(matrix_rank, lstsq, solve)
