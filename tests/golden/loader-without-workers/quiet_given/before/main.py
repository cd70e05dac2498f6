from torch.utils.data import DataLoader

options = {"num_workers": 2}
loaders = DataLoader([1], num_workers=2), DataLoader([1], **options)
