import torch


def fit(generator, critic, batches):
    opt_g = torch.optim.Adam(generator.parameters())
    opt_d = torch.optim.Adam(critic.parameters())
    for real in batches:
        critic(real).mean().backward()
        critic(generator(real).detach()).mean().backward()
        opt_d.zero_grad()
        opt_d.step()

        opt_g.zero_grad()
        critic(generator(real)).mean().backward()
        opt_g.step()
