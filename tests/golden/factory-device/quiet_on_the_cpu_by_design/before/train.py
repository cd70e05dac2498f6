import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import Dataset


class Rows(Dataset):
    def __getitem__(self, index):
        return self.rows[index].float() + torch.randn(3)


class Task(pl.LightningModule):
    def training_step(self, batch, index):
        order = torch.randperm(len(batch))
        picked = torch.arange(2)
        table = torch.zeros(3)
        if batch.is_cuda:
            table = table.cuda()
        copy = torch.tensor(batch.sum(0))
        counts = torch.zeros(3) + batch.cpu().sum(0)
        self.histogram = np.asarray(torch.linspace(0, 1, 5) * 2)
        return (batch[order][picked] + table + copy).sum() * counts.sum().item()

    def val_dataloader(self):
        return [torch.ones(3)]


class Boxes(nn.Module):
    def forward(self, boxes, sizes):
        if isinstance(sizes, list):
            height = torch.tensor([size[0] for size in sizes])
            width = torch.tensor([size[1] for size in sizes])
        else:
            height, width = sizes.unbind(1)
        return boxes * torch.stack([width, height], 1).to(boxes.device)


def smoke_test():
    Boxes()(torch.ones(2, 2), [(1, 2)])
    nn.DataParallel(nn.Linear(2, 2).cuda())(torch.ones(2))
