import torch
from torch import nn


class Sampler(nn.Module):
    def forward(self, patches, valid):
        most = valid.sum(1).max()
        picked = torch.multinomial(torch.ones(patches.size(1)).float(), most)
        return patches[:, picked]

    def generate(self, prompt: torch.Tensor, decoder):
        if isinstance(prompt, list):
            prompt = torch.LongTensor(prompt)
        return decoder.run(prompt)

    def corrupt(self, tokens: torch.Tensor):
        chosen = torch.full(tokens.shape, 0.15).bernoulli().bool()
        chosen[tokens == 0] = False
        swapped = torch.full(tokens.shape, 0.5).bernoulli().bool() & chosen
        tokens[swapped] = 1
        return tokens
