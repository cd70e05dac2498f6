import init
import torch

print(init.constant(2), torch.eye(2), torch.normal(0, 1, (1,)), torch.nn.init.constant_)
