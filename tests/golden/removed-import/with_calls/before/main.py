from torch import eye, lstsq, matrix_rank, solve

ranks = matrix_rank(eye(2)), matrix_rank(eye(3)), matrix_rank(eye(4))
pair = solve(eye(2), eye(2))
