from lightning.pytorch.utilities.seed import isolate_rng
from pytorch_lightning import LightningModule
from pytorch_lightning.profilers import SimpleProfiler
