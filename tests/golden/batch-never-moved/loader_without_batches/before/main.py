import torch
import torch.nn as nn

torch.manual_seed(0)
from torch.utils.data import DataLoader, Dataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Data(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, i):
        return torch.ones(3, 4) * i, 0.5


model = nn.Linear(4, 2).to(device)
for x, w in DataLoader(Data(), batch_size=None):
    print((model(x.to(device)) * w).sum().item())
