import torch.nn.functional as F


class T:
    def __init__(self):
        self.total = 0

    def step(self, x, y):
        loss = F.mse_loss(self.model(x), y)
        loss.backward()
        self.total += loss * len(x)

    def fit(self):
        for x, y in data:
            self.step(x, y)
        print(float(self.total))


T().fit()
