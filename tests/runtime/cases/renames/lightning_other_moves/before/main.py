import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks.base import Callback
from pytorch_lightning.loggers.base import DummyLogger, LightningLoggerBase, rank_zero_experiment
from pytorch_lightning.metrics import MeanAbsoluteError, MeanSquaredError
from pytorch_lightning.metrics.functional import mean_absolute_error, mean_squared_error
from pytorch_lightning.profiler import AdvancedProfiler, PassThroughProfiler, PyTorchProfiler, SimpleProfiler
from pytorch_lightning.utilities.apply_func import apply_to_collection, move_data_to_device
from pytorch_lightning.utilities.cloud_io import get_filesystem
from pytorch_lightning.utilities.seed import reset_seed

from checks import same

assert issubclass(pl.callbacks.ModelCheckpoint, Callback) and isinstance(DummyLogger(), LightningLoggerBase)
assert rank_zero_experiment(lambda logger: 3)(None) == 3
for profiler in (SimpleProfiler, AdvancedProfiler, PyTorchProfiler, PassThroughProfiler):
    assert issubclass(profiler, pl.profilers.Profiler)
guess, truth = torch.tensor([1.0, 5.0]), torch.tensor([2.0, 2.0])
same(MeanSquaredError()(guess, truth), 5)
same(MeanAbsoluteError()(guess, truth), 2)
same(mean_squared_error(guess, truth), 5)
same(mean_absolute_error(guess, truth), 2)
same(apply_to_collection({"x": guess}, torch.Tensor, torch.neg)["x"], [-1, -5])
assert move_data_to_device([guess], torch.device("meta"))[0].is_meta
assert get_filesystem(".").exists("main.py")
pl.seed_everything(3)
first = torch.rand(2)
reset_seed()
same(torch.rand(2), first)
