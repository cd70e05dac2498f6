import torch


class Warmed:
    def __init__(self, inner):
        self.inner = inner
        self.param_groups = inner.param_groups
        self.steps = 0

    def step(self):
        self.inner.step()
        self.steps += 1

    def zero_grad(self):
        self.inner.zero_grad()


def warmed(parameters):
    return Warmed(torch.optim.SGD(parameters, lr=0.1))


model = torch.nn.Linear(2, 1)
optimizer = warmed(model.parameters())
scaler = torch.amp.GradScaler("cpu")
for x in torch.ones(3, 2):
    optimizer.zero_grad()
    if torch.cuda.is_available():
        scaler.scale(model(x).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    else:
        model(x).sum().backward()
        optimizer.step()
