import torch
from torch.nn.utils import clip_grad_norm_


def adversarial(model, optimizer, batches):
    for x in batches:
        model(x).backward()
        x = x + x.grad.sign()
        optimizer.zero_grad()
        model(x).backward()
        optimizer.step()


def backward_by_a_library(model, optimizer, batches, balancer):
    for x in batches:
        model(x).backward()
        optimizer.zero_grad()
        balancer.compute(model, x)
        optimizer.step()


def each_in_turn(model, optimizers, batches):
    for x in batches:
        model(x).backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()


def optional_scaler(model, optimizer, scaler, batches):
    for x in batches:
        optimizer.zero_grad()
        if scaler is not None:
            scaler.scale(model(x)).backward()
        else:
            model(x).backward()
        if scaler is None:
            clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        else:
            scaler.unscale_(optimizer)
            clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()


def critic_schedule(generator, critic, opt_g, opt_d, batches):
    for index, x in enumerate(batches):
        opt_d.zero_grad()
        opt_g.zero_grad()
        critic(generator(x).detach()).backward()
        opt_d.step()
        if index % 5 == 0:
            critic(generator(x)).backward()
            opt_g.step()


def accumulate(model, optimizer, batches):
    for index, x in enumerate(batches):
        if index % 4 == 0:
            optimizer.zero_grad()
        model(x).backward()
        if index % 4 != 3:
            continue
        clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


def deepspeed(engine, batches):
    for x in batches:
        engine.backward(engine(x))
        engine.step()


def warm_up_and_resume(model, batches, start):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1)
    for _ in range(start):
        schedule.step()
    optimizer.zero_grad()
    optimizer.step()
    for x in batches:
        optimizer.zero_grad()
        model(x).backward()
        optimizer.step()
        schedule.step()


def cleared_by_the_caller(model, optimizer, batches):
    def update(x):
        model(x).backward()
        optimizer.step()

    for x in batches:
        optimizer.zero_grad()
        update(x)


def sharpness_aware(model, optimizer, batches):
    for x in batches:
        model(x).backward()
        optimizer.first_step(zero_grad=True)
        model(x).backward()
        optimizer.second_step(zero_grad=True)


def two_clips(model, first, second, batches):
    for x in batches:
        model.zero_grad()
        model(x).backward()
        clip_grad_norm_(model.body.parameters(), 1.0)
        first.step()
        clip_grad_norm_(model.head.parameters(), 1.0)
        second.step()
