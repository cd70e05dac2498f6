import torch
from torch import nn


class Noisy(torch.distributions.Normal):
    def sample(self):
        return self.loc + torch.randn_like(self.loc) * self.scale


class Actor(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)

    def forward(self, x):
        return Noisy(self.fc(x), 0.1)


actor, critic = Actor(), nn.Linear(2, 1)
optimizer = torch.optim.SGD(actor.parameters(), lr=0.1)
critic_optimizer = torch.optim.SGD(critic.parameters(), lr=0.1)


def fit_critic(x):
    critic_optimizer.zero_grad()
    critic(x).pow(2).mean().backward()
    critic_optimizer.step()


for x in torch.ones(3, 2):
    loss = -critic(actor(x).sample()).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
