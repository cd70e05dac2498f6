import torch


def attend(q, k, mask):
    return torch.matmul(
        q, k.mT
    ).masked_fill(mask, -1e9).softmax(-1)  # fmt: skip


attend(torch.ones(2, 2).half(), torch.ones(2, 2).half(), torch.eye(2) > 0)
