from munch import Munch


def train(parts, optimizer, batches, config):
    weights = Munch(config)
    for batch in batches:
        optimizer.zero_grad()
        parts.critic(batch).sum().backward()
        optimizer.step()
        (weights.style * parts.actor(batch).sum()).backward()
        optimizer.step()
