import pytorch_lightning as pl
from tensorflow import keras


class Model(pl.LightningModule):
    def on_train_epoch_end(self):
        self.on_epoch_end()

    def on_epoch_end(self): ...

    def on_validation_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0): ...


class History(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None): ...
