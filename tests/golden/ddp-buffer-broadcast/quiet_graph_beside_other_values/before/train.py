from torch.nn.parallel import DistributedDataParallel


def with_progress(net, progress, criterion, learn):
    model = DistributedDataParallel(net)
    for batch in progress:
        loss = criterion(model(batch), batch)
        if learn:
            loss.backward()
        progress.update(loss=loss)


def forward(model, batch):
    return model, model(batch).sum()


def returning_the_model(net, batches):
    model = DistributedDataParallel(net)
    for batch in batches:
        model, loss = forward(model, batch)
        if batch.learn:
            loss.backward()
