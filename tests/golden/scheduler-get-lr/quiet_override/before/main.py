from torch.optim.lr_scheduler import StepLR


class Warmup(StepLR):
    def get_lr(self):
        return [rate / 2 for rate in super().get_lr()]


def train(optimizer):
    print(Warmup(optimizer, 10).get_lr(), optimizer.get_lr())
