import torch
import torch.nn as nn

torch.manual_seed(0)
model = nn.Linear(4, 1)
opt = torch.optim.SGD(model.parameters(), lr=0.1)
data = [[torch.randn(4) for _ in range(n)] for n in (3, 0, 2)]
total = 0
for objects in data:
    loss = sum(model(o).pow(2).sum() for o in objects)
    opt.zero_grad()
    try:
        loss.backward()
    except AttributeError:
        print("no objects")
    opt.step()
    total += loss
print(float(total))
