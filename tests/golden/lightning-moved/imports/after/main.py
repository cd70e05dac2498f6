import pytorch_lightning as pl
from pytorch_lightning import Callback
from pytorch_lightning import LightningModule
from pytorch_lightning.metrics import Accuracy
from pytorch_lightning.utilities.distributed import sync_ddp
from pytorch_lightning.utilities import rank_zero_info, rank_zero_only
from pytorch_lightning.utilities.seed import isolate_rng
from pytorch_lightning import seed_everything

pl.seed_everything(1)
print(pl.metrics.functional.accuracy, Accuracy())
