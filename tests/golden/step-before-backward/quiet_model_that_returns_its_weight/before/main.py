import torch
from torch import nn


class Scalar(nn.Module):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.tensor(0.0))

    def forward(self):
        return self.value


scale, critic = Scalar(), nn.Linear(2, 1)
scale_optimizer = torch.optim.SGD(scale.parameters(), lr=0.1)
critic_optimizer = torch.optim.SGD(critic.parameters(), lr=0.1)
for x in torch.ones(3, 2):
    loss = scale().exp() * critic(x).sum()
    scale_optimizer.zero_grad()
    (-loss).backward(retain_graph=True)
    scale_optimizer.step()
    critic_optimizer.zero_grad()
    loss.backward()
    critic_optimizer.step()
