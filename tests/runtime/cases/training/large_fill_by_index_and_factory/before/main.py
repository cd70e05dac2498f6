import torch

BLOCKED = torch.tensor([2])


def by_index(x):
    return x.index_fill(1, BLOCKED, -1e9).softmax(1)


def by_item(x):
    x[:, 2] = -1e9
    return x.max(1).values


def by_factory(x):
    return (x + x.new_full((1, 3), -1e9).triu(2)).softmax(1)


def by_dtype(x):
    return (x + torch.full((1, 3), -1e9, dtype=x.dtype).triu(2)).softmax(1)


def scores():
    return torch.tensor([[1.0, 1.0, 5.0]]).half()


for weights in (by_index(scores()), by_factory(scores()), by_dtype(scores())):
    assert weights.dtype == torch.float16 and weights.tolist() == [[0.5, 0.5, 0.0]]
assert by_item(scores()).tolist() == [1.0]
