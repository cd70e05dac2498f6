import pytest
import torch


def unknown(model, batch, device):
    model.to(device)
    batch.to(device)
    return model(**batch)


def either(item, device):
    item.to(device)
    if isinstance(item, torch.Tensor):
        return item.unsqueeze(0)


def waits():
    result = torch.ones(3, device="cuda")
    result.cpu()


def refuses():
    x = torch.ones(3)
    with pytest.raises(RuntimeError):
        x.to("nowhere")
    return x
