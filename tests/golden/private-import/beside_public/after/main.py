from torch.utils.data import DataLoader, default_collate
from torch.utils.data._utils.collate import np_str_obj_array_pattern

print(DataLoader, default_collate([1]), np_str_obj_array_pattern)
