import torch
import torch.nn.functional as F


class Restorer:
    def __init__(self, net, target):
        self.net = net.cuda()
        self.target = target.cuda()

    def tiled(self, x):
        whole = torch.zeros(2, 4)
        whole[:1].add_(self.net(x).detach().cpu())
        return whole

    def test(self, x):
        self.output = self.tiled(x)

    def predict(self, x):
        self.output = self.net(x)

    def loss(self, x):
        self.predict(x)
        return F.l1_loss(self.output, self.target)
