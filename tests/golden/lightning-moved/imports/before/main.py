import pytorch_lightning as pl
from pytorch_lightning.callbacks.base import Callback
from pytorch_lightning.core.lightning import LightningModule
from pytorch_lightning.metrics import Accuracy
from pytorch_lightning.utilities.distributed import rank_zero_info, rank_zero_only, sync_ddp
from pytorch_lightning.utilities.seed import isolate_rng, seed_everything

pl.utilities.seed.seed_everything(1)
print(pl.metrics.functional.accuracy, Accuracy())
