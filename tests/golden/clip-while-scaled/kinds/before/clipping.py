import torch


def limit(model):
    torch.nn.utils.clip_grad_value_(model.parameters(), 1.0)
