import pytorch_lightning as pl


class Classifier(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.test_step_outputs = []
        self.validation_step_outputs = []

    def validation_step(self, batch, batch_idx):
        return batch.mean()

    def on_validation_epoch_end(self):
        """Runs after the outputs are summarised."""
        self.summarize_validation(self.validation_step_outputs)
        self.validation_step_outputs = []
        print("done")

    def on_validation_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0):
        if outputs is not None:
            self.validation_step_outputs.append(outputs)

    # One mean for all batches.
    def summarize_validation(self, outputs):
        self.log("mean", sum(outputs) / len(outputs))

    def on_test_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0):
        if outputs is not None:
            self.test_step_outputs.append(outputs)

    def on_test_epoch_end(self):
        self.summarize_test(self.test_step_outputs)
        self.test_step_outputs = []

    def summarize_test(self, outputs):
        return self.summarize_validation(outputs)


class Verbose(Classifier):
    def summarize_validation(self, results):
        print(len(results))
        super().summarize_validation(results)


class Bare(pl.LightningModule):
    def on_train_epoch_start(self):
        self.training_step_outputs = []

    def on_train_batch_end(self, outputs, batch, batch_idx):
        if outputs:
            self.training_step_outputs.append(outputs)

    def on_train_epoch_end(self):
        self.summarize_training(self.training_step_outputs)
        self.training_step_outputs = []

    def summarize_training(self, outputs):
        print(outputs)
