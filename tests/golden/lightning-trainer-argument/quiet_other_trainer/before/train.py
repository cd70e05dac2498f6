import lightning as L

from engine import Trainer

trainers = Trainer(gpus=1), L.Trainer(accelerator="gpu", devices=1, strategy="ddp")
