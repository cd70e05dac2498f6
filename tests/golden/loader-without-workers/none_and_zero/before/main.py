from torch.utils.data import DataLoader

loaders = DataLoader([1]), DataLoader([1], num_workers=0)
