import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader

from records import Records

torch.distributed.init_process_group("gloo")
model = nn.parallel.DistributedDataParallel(nn.Linear(4, 3))
records = Records()
for x, y in DataLoader(records, batch_size=4):
    F.cross_entropy(model(x), y).backward()

seen = [None, None]
torch.distributed.all_gather_object(seen, records.read)
assert not set(seen[0]) & set(seen[1]), "the ranks read the same records"
