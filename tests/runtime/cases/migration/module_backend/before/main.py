import torch

embed, words = torch.nn.Embedding(4, 2), torch.tensor([1, 3])
rows = embed._backend.Embedding.apply(words, embed.weight, -1, None, 2, False, False)
assert torch.equal(rows, embed(words))
