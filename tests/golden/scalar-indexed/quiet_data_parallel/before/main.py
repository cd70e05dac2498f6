import torch
from torch import nn

criterion = nn.DataParallel(nn.MSELoss())
losses = criterion(torch.ones(4), torch.zeros(4))
print("the loss on the first GPU", losses.data[0])
