import argparse

import lightning as L
from lightning.pytorch.strategies import DDPStrategy

args = argparse.Namespace(gpus=None, rate=0)

plain = L.Trainer(gpus=args.gpus, progress_bar_refresh_rate=args.rate, auto_lr_find=False, max_nb_epochs=3)
assert (plain.strategy.root_device.type, plain.num_devices, plain.max_epochs) == ("cpu", 1, 3)
assert plain.progress_bar_callback is None

spread = L.Trainer(accelerator="ddp", num_processes=2, reload_dataloaders_every_epoch=True, val_percent_check=0.5)
assert isinstance(spread.strategy, DDPStrategy) and spread.num_devices == 2
assert (spread.reload_dataloaders_every_n_epochs, spread.limit_val_batches) == (1, 0.5)
