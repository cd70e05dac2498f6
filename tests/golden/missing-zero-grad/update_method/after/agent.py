import torch


class Agent:
    def __init__(self, critic):
        self.critic = critic
        self.optimizer = torch.optim.Adam(critic.parameters())

    def learn(self, states, returns):
        (self.critic(states) - returns).square().mean().backward()
        self.optimizer.step()
        self.optimizer.zero_grad()


class Cleared:
    def __init__(self, critic):
        self.critic = critic
        self.descent = torch.optim.SGD(critic.parameters())

    def begin(self):
        self.descent.zero_grad()

    def finish(self, loss):
        loss.backward()
        self.descent.step()
