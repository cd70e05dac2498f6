import lightning as L
import torch
import torch.nn.functional as F
from lightning.fabric.strategies import DDPStrategy
from torch import nn

from checks import same_on_every_rank

fabric = L.Fabric(accelerator="cpu", devices=2, strategy=DDPStrategy(find_unused_parameters=True))
fabric.launch()
net = fabric.setup_module(nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8)))
a, b = torch.randn(2, 4, 6)
fabric.backward(F.mse_loss(net(a), net(b)))
same_on_every_rank(net.parameters())
