import numpy as np
import torch


def collect(samples):
    batch = {"ids": [], "mask": []}
    for one in samples:
        batch["ids"].append(one)
    batch["ids"] = torch.from_numpy(np.stack(batch["ids"], 0))
    for key in batch:
        batch[key] = batch[key].cuda()
    return batch
