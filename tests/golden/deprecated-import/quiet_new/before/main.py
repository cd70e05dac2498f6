from torch.amp import autocast
from torch.func import vmap
from torch.nn.utils.parametrizations import weight_norm
