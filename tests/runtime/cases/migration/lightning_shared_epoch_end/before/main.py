import lightning as L
import torch
from torch import nn
from torch.utils.data import DataLoader

from checks import same

seen = []


class Base(L.LightningModule):
    def training_step(self, batch, batch_idx):
        return self.level + batch.sum() if batch_idx else None

    def training_epoch_end(self, outputs):
        seen.append(sum(output["loss"] for output in outputs))

    def validation_step(self, batch, batch_idx):
        return batch.sum()

    def test_step(self, batch, batch_idx):
        return -batch.sum()

    def validation_epoch_end(self, outputs):
        seen.append(sum(outputs))

    def test_epoch_end(self, outputs):
        return self.validation_epoch_end(outputs)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.0)


class Doubled(Base):
    def validation_epoch_end(self, outputs):
        super().validation_epoch_end(outputs * 2)


model, loader = Doubled(), DataLoader(torch.tensor([1.0, 2.0, 4.0]))
model.level = nn.Parameter(torch.zeros(()))
trainer = L.Trainer(accelerator="cpu", max_epochs=2, num_sanity_val_steps=0, barebones=True)
trainer.fit(model, loader, loader)
trainer.test(model, loader, verbose=False)
same(torch.stack(seen), [14, 6, 14, 6, -14])
