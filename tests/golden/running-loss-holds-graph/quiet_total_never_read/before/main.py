import torch
import torch.nn.functional as F

actor, critic = torch.nn.Linear(2, 1), torch.nn.Linear(2, 1)
actor_losses, critic_losses = [], []
for state, reward in episode:
    actor_losses.append(-actor(state) * reward)
    critic_losses.append(F.mse_loss(critic(state), reward))
torch.stack(actor_losses).sum().backward()
