import torch


def cleared_last(model, optimizer, batches):
    for x in batches:
        loss = model(x)
        optimizer.step()
        loss.backward()
        optimizer.zero_grad()


def a_step_late(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for x in batches:
        loss = model(x).sum()
        optimizer.step()
        optimizer.zero_grad()
        loss.backward()


def with_its_companions(model, optimizer, scaler, batches):
    for x in batches:
        optimizer.zero_grad()
        loss = model(x)
        scaler.step(optimizer)
        scaler.update()
        scaler.scale(loss).backward()
