from torch import optim


def train(model, optimizer, batches):
    for x in batches:
        optimizer.zero_grad()
        model(x).backward()
        optimizer.step()


def per_epoch(model, batches):
    optimizer = optim.SGD(model.parameters(), 0.1)
    schedule = optim.lr_scheduler.StepLR(optimizer, 1)
    plateau = optim.lr_scheduler.ReduceLROnPlateau(optimizer)
    for epoch in range(3):
        plateau.step(epoch)
        if schedule is not None:
            schedule.step()
        train(model, optimizer, batches)


def per_batch(model, batches):
    optimizer = optim.SGD(model.parameters(), 0.1)
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, 1.0, 9)
    for x in batches:
        optimizer.zero_grad()
        model(x).backward()
        schedule.step()
        optimizer.step()
