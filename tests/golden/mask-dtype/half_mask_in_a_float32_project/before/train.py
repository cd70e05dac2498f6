import torch
import torch.nn.functional as F

q = torch.nn.Linear(8, 8)(torch.ones(1, 8, 8))
F.scaled_dot_product_attention(q, q, q, torch.zeros(8, 8, dtype=torch.float16))
