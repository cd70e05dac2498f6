import torch


def cleared_last(model, optimizer, batches):
    for x in batches:
        loss = model(x)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def a_step_late(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for x in batches:
        loss = model(x).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def with_its_companions(model, optimizer, scaler, batches):
    for x in batches:
        optimizer.zero_grad()
        loss = model(x)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
