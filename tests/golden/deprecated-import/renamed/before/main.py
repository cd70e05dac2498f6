from functorch import grad, vmap as batch
from torch import ger

print(batch(grad(ger)))
