import torch

IS_NEW = torch.__version__ >= "1.10"


def meshgrid(*tensors):
    if IS_NEW:
        return torch.meshgrid(*tensors, indexing="ij")
    return torch.meshgrid(*tensors)
