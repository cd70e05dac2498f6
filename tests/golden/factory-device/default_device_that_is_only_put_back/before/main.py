import torch


class Worker:
    def __init__(self):
        self.usual = torch.get_default_device()

    def start(self):
        torch.set_default_device(self.usual)


def shifted(x: torch.Tensor):
    return x + torch.arange(3)
