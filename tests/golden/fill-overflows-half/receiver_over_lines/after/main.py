import torch


def attend(q, k, mask):
    scores = torch.matmul(
        q, k.mT
    )
    return scores.masked_fill(mask, torch.finfo(scores.dtype).min).softmax(-1)  # fmt: skip


attend(torch.ones(2, 2).half(), torch.ones(2, 2).half(), torch.eye(2) > 0)
