import pytorch_lightning as pl
import torch


def build(args, callback):
    return [
        pl.Trainer(gpus=0, max_nb_epochs=3, auto_lr_find=False),
        pl.Trainer(gpus=[0, 1], accelerator="ddp"),
        pl.Trainer(gpus=args.gpus, distributed_backend="ddp", progress_bar_refresh_rate=args.rate),
        pl.Trainer(gpus=torch.cuda.device_count(), accelerator="auto", weights_summary=None),
        pl.Trainer(gpus=1 if args.cuda else 0),
        pl.Trainer(accelerator="dp", checkpoint_callback=callback, track_grad_norm=2),
    ]


def resume(model, args):
    trainer = pl.Trainer(resume_from_checkpoint=args.resume)
    trainer.fit(model)
    trainer.test(model)


def resume_twice(model, path):
    trainer = pl.Trainer(resume_from_checkpoint=path)
    trainer.fit(model)
    trainer.fit(model)
