import numpy as np
import torch
import torch.nn as nn

torch.manual_seed(0)
from torch.utils.data import DataLoader, Dataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Data(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, i):
        return np.ones(4, dtype="float32") * i, i % 2


def collate(batch):
    return torch.tensor(np.stack([b[0] for b in batch])), np.array([b[1] for b in batch])


model = nn.Linear(4, 2).to(device)
for x, y in DataLoader(Data(), batch_size=4, collate_fn=collate):
    y = y.to(device)
    print((model(x.to(device)).argmax(1) == y).sum().item())
