from torch.func import grad, vmap as batch
from torch import outer

print(batch(grad(outer)))
