import pytorch_lightning as pl


class Data(pl.LightningDataModule):
    @staticmethod
    def add_argparse_args(parser):
        return parser


parser = Data.add_argparse_args(None)
