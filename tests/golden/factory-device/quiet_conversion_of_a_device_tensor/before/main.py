import torch


class Schedule:
    def level(self, t):
        t = torch.as_tensor(t)
        return t.exp().sqrt()

    def __call__(self, images):
        times = torch.rand([len(images), 1], device=images.device)
        return torch.randn_like(images) * self.level(1 + times)
