import torch
import torch.nn.functional as F
from torch import nn

from checks import make_batches


def freeze(layer):
    if isinstance(layer, nn.BatchNorm1d):
        layer.eval()


student = nn.Sequential(nn.BatchNorm1d(4), nn.Dropout(0.1), nn.Linear(4, 3))
teacher = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 3))
optimizer = torch.optim.SGD(student.parameters(), lr=0.1)
for epoch in range(2):
    student.train()
    student.apply(freeze)
    teacher.eval()
    for x, y in make_batches():
        assert student[1].training
        optimizer.zero_grad()
        F.mse_loss(student(x), teacher(x)).backward()
        optimizer.step()
    student.eval()
    print(student(x).mean())

assert student[0].num_batches_tracked == teacher[0].num_batches_tracked == 0
