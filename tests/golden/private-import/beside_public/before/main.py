from torch.utils.data import DataLoader
from torch.utils.data._utils.collate import default_collate, np_str_obj_array_pattern

print(DataLoader, default_collate([1]), np_str_obj_array_pattern)
