class CriticLoss:
    def __init__(self, *, critic):
        self.critic = critic

    def __call__(self, real, fake):
        return self.critic(fake).mean() - self.critic(real).mean()
