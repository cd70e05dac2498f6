from torch import nn


def late(model, optimizer, batches, limit):
    for x in batches:
        optimizer.zero_grad()
        model(x).backward()
        if limit:
            norm = nn.utils.clip_grad_norm_(model.parameters(), limit)
        optimizer.step()


def early_and_read(model, optimizer, batches):
    for x in batches:
        norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        print(norm)
        model(x).backward()
        optimizer.step()
        optimizer.zero_grad()
