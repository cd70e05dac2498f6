import io

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

from checks import same_predictions


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(6, 2)
        self.register_buffer("scale", torch.ones(2))

    def forward(self, x):
        return self.fc(x) * self.scale


def restore(model):
    saved = io.BytesIO()
    torch.save({**model.state_dict(), "scale": torch.full((2,), 3.0)}, saved)
    saved.seek(0)
    model.load_state_dict(torch.load(saved, weights_only=True))


dist.init_process_group("gloo")
bare = Scaled()
is_main = dist.get_rank() == 0
if is_main:
    restore(bare)
net = DDP(bare)
a, b = torch.randn(2, 4, 6)
F.mse_loss(net(a), net(b)).backward()
same_predictions(net, 6)
dist.destroy_process_group()
