import torch
from torch import nn


class Tasks(nn.Module):
    def summed_loss(self, tasks, batch, size):
        total = torch.tensor(0.0)
        for task in tasks:
            total += task.loss_on(batch).item()
            total += size
        return total
