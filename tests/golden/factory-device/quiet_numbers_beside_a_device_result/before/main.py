import torch


def scored(batches, device):
    losses = torch.zeros(len(batches))
    last = torch.zeros(4, device=device)
    for place, batch in enumerate(batches):
        losses[place] = (batch.to(device) + last).sum().item()
    return losses, last
