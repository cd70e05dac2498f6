import torch


class Sampler:
    def run(self, noise, steps):
        scale = torch.ones(1, device=noise.device)
        self.estimates = torch.zeros((steps, 4))
        for at in range(steps):
            noise = noise * scale
            self.estimates[at] = noise.detach()
        return noise
