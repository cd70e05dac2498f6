import torch
import torch.nn.functional as F
from torch import nn


def divided(model, optimizer, loader, steps):
    for i, (x, y) in enumerate(loader):
        loss = F.cross_entropy(model(x), y)
        loss /= steps
        loss.backward()
        if (i + 1) % steps == 0:
            optimizer.step()
            optimizer.zero_grad()


def wgan(critic, generator, for_critic, for_generator, loader):
    for i, x in enumerate(loader):
        for_critic.zero_grad()
        critic(x).backward()
        for_critic.step()
        if i % 5 == 0:
            for_generator.zero_grad()
            critic(generator(x)).backward()
            for_generator.step()
