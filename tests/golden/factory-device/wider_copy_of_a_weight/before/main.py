import torch


def widen(layer, rows):
    weight = layer.weight
    spare = torch.ones(rows, device=weight.device)
    wider = torch.zeros(rows, weight.shape[1], dtype=weight.dtype)
    wider[: weight.shape[0], :] = weight
    layer.weight.data = wider
    layer.bias.data = spare
