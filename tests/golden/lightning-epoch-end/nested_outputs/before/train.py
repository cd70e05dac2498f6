from lightning import LightningModule


class Two(LightningModule):
    def validation_step(self, batch, batch_idx, dataloader_idx):
        return batch

    def validation_epoch_end(self, outputs):
        first, second = outputs
