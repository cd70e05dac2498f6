import numpy as np
import torch


def batches(rows):
    order = torch.randperm(len(rows))
    if rows.is_cuda:
        order = order.cuda()
    for part in order.split(2):
        yield rows[part]


for batch in batches(torch.from_numpy(np.ones((4, 2)))):
    print(batch.cuda())
