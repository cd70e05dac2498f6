import lightning as L
import torch


class Task(L.LightningModule):
    def training_step(self, batch, index):
        rows, columns = torch.arange(3, device=self.device)[:, None], torch.arange(3, device=self.device)
        near = torch.arange(3)  # noqa: TOR601
        far = torch.ones(3)
        return (self(batch) * (rows - columns) * (near + far)).sum()

    @classmethod
    def pad(cls, x):
        return torch.cat([x, torch.zeros(1, device=x.device)])
