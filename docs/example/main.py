"""Learns to match texts with their reverses. It has four bugs."""

import torch
import torch.distributed as dist
from model import Encoder, MatchLoss
from torch.nn.parallel import DistributedDataParallel as DDP

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
torch.manual_seed(0)
encoder = DDP(Encoder().double())
criterion = MatchLoss()
optimizer = torch.optim.Adam(encoder.parameters(), lr=0.01)
texts = torch.randint(50, (16, 8))

for _ in range(50):
    loss = criterion(encoder(texts), encoder(texts.flip(1)))
    loss.backward()
    optimizer.zero_grad()
    optimizer.step()

print(f"loss {loss.item():.3f}")
assert loss < 0.5, "it learned nothing"
