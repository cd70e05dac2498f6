import pytorch_lightning as pl


class Classifier(pl.LightningModule):
    def __init__(self):
        super().__init__()

    def validation_step(self, batch, batch_idx):
        return batch.mean()

    def on_validation_epoch_end(self):
        """Runs after the outputs are summarised."""
        print("done")

    # One mean for all batches.
    def validation_epoch_end(self, outputs):
        self.log("mean", sum(outputs) / len(outputs))

    def test_epoch_end(self, outputs):
        return self.validation_epoch_end(outputs)


class Verbose(Classifier):
    def validation_epoch_end(self, results):
        print(len(results))
        super().validation_epoch_end(results)


class Bare(pl.LightningModule):
    def training_epoch_end(self, outputs):
        print(outputs)
