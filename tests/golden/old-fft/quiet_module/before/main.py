import torch
from torch import fft

print(torch.fft.rfft(torch.ones(2)), fft.fft(torch.ones(2)))
