import numpy as np
import torch

print(np.bool, np.long, np.int64, np.inf, torch.int, torch.float)
