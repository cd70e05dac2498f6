import pytorch_lightning as pl
import torch


def build(args, callback):
    return [
        pl.Trainer(accelerator="cpu", max_epochs=3),
        pl.Trainer(accelerator="gpu", devices=[0, 1], strategy="ddp"),
        pl.Trainer(strategy="ddp", enable_progress_bar=args.rate != 0, accelerator="gpu" if args.gpus else "cpu", devices=args.gpus or 1),
        pl.Trainer(enable_model_summary=False, accelerator="gpu" if torch.cuda.device_count() else "cpu", devices=torch.cuda.device_count() or 1),
        pl.Trainer(accelerator="gpu" if args.cuda else "cpu", devices=1),
        pl.Trainer(accelerator="dp", checkpoint_callback=callback, track_grad_norm=2),
    ]


def resume(model, args):
    trainer = pl.Trainer()
    trainer.fit(model, ckpt_path=args.resume)
    trainer.test(model)


def resume_twice(model, path):
    trainer = pl.Trainer(resume_from_checkpoint=path)
    trainer.fit(model)
    trainer.fit(model)
