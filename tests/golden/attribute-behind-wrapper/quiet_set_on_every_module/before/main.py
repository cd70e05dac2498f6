import torch
import torch.nn as nn

torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)


model = nn.DataParallel(Net())
for m in model.modules():
    m.steps = 0
model.steps += 1
print(model.steps, model.module.steps)
