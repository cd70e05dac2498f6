import torch
from torch.utils.data import DataLoader, TensorDataset

chained = torch.ones(2)
chained.cpu().double()
batch = {"x": torch.ones(2)}
batch["x"].type(torch.float64)
dtypes = {chained.dtype, batch["x"].dtype}
for x, y in DataLoader(TensorDataset(torch.ones(2), torch.ones(2))):
    x.to(torch.float64)
    dtypes.add(x.dtype)
assert dtypes == {torch.float64}, "something is still float32"
