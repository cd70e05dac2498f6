import torch


def wrong_optimizer(generator, critic, batches):
    opt_g = torch.optim.Adam(generator.parameters())
    opt_d = torch.optim.Adam(critic.parameters())
    for x in batches:
        opt_d.zero_grad()
        critic(generator(x).detach()).backward()
        opt_d.step()
        opt_d.zero_grad()
        critic(generator(x)).backward()
        opt_g.step()


def critic_is_never_cleared(generator, critic, batches):
    opt_g = torch.optim.Adam(generator.parameters())
    opt_d = torch.optim.Adam(critic.parameters())
    for x in batches:
        critic(generator(x).detach()).backward()
        opt_d.step()
        opt_g.zero_grad()
        critic(generator(x)).backward()
        opt_g.step()


def once_an_epoch(model, optimizer, scaler, batches):
    for _ in range(3):
        optimizer.zero_grad()
        for index, x in enumerate(batches):
            scaler.scale(model(x)).backward()
            for weight in model.parameters():
                weight.grad.clamp_(-1, 1)
            if index % 2:
                scaler.step(optimizer)
                scaler.update()


def unknown_object(model, solver, batches):
    for x in batches:
        model(x).backward()
        solver.step()
