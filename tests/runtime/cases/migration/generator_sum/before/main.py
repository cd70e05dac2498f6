import warnings

import numpy as np
import torch

# Older versions of NumPy only warn.
warnings.filterwarnings("error", "Calling np.sum")
layer = torch.nn.Linear(3, 2)
size = np.sum(np.prod(p.size()) for p in layer.parameters())
assert size == 8 and isinstance(size, np.integer)
