import torch


def look_up(embed, words):
    weight = torch.nn.functional.dropout(embed.weight, 0.1, embed.training)
    return embed._backend.Embedding.apply(words, weight, -1, None, 2, False, False)
