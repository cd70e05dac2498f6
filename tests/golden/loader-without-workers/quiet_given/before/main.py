from torch.utils.data import DataLoader


def loaders(**options):
    return DataLoader([1], num_workers=2), DataLoader([1], **options)
