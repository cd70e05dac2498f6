class Meter:
    def __init__(self):
        self.sum = 0

    def update(self, value, count=1):
        self.sum += value * count


class NumberMeter(Meter):
    def update(self, value):
        self.sum += value.item()


def train(model, loader):
    losses, numbers = Meter(), NumberMeter()
    for x in loader:
        loss = model(x)
        loss.backward()
        losses.update(loss.detach(), len(x))
        numbers.update(loss)
    print(losses.sum, numbers.sum)
