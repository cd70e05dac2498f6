import torch


def with_closure(model, x):
    optimizer = torch.optim.LBFGS(model.parameters())

    def closure():
        loss = model(x).sum()
        loss.backward()
        optimizer.zero_grad()
        return loss

    optimizer.step(closure)


def with_scaler(model, optimizer, scaler, batches):
    for batch in batches:
        scaler.scale(model(batch)).backward()
        optimizer.zero_grad()
        scaler.step(optimizer)
        scaler.update()


def with_micro_batches(model, optimizer, batches):
    for batch in batches:
        for part in batch.chunk(4):
            model(part).backward()
        model.zero_grad()
        optimizer.step()


def in_a_list(models, optimizers, batches):
    for batch in batches:
        sum(model(batch) for model in models).backward()
        for optimizer in optimizers:
            optimizer.zero_grad()
        for optimizer in optimizers:
            optimizer.step()


class Solver:
    def clear(self):
        self.optimizer.zero_grad()

    def fit(self, batches):
        for batch in batches:
            self.model(batch).backward()
            self.clear()
            self.optimizer.step()
