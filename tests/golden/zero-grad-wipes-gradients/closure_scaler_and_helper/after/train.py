import torch


def with_closure(model, x):
    optimizer = torch.optim.LBFGS(model.parameters())

    def closure():
        loss = model(x).sum()
        optimizer.zero_grad()
        loss.backward()
        return loss

    optimizer.step(closure)


def with_scaler(model, optimizer, scaler, batches):
    for batch in batches:
        scaler.scale(model(batch)).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()


def with_micro_batches(model, optimizer, batches):
    for batch in batches:
        for part in batch.chunk(4):
            model(part).backward()
        optimizer.step()
        model.zero_grad()


def in_a_list(models, optimizers, batches):
    for batch in batches:
        sum(model(batch) for model in models).backward()
        for optimizer in optimizers:
            optimizer.step()
        for optimizer in optimizers:
            optimizer.zero_grad()


class Solver:
    def clear(self):
        self.optimizer.zero_grad()

    def fit(self, batches):
        for batch in batches:
            self.model(batch).backward()
            self.optimizer.step()
            self.clear()
