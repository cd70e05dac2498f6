import numpy as np
import torch
from torch.autograd import Variable

Tensor = torch.cuda.FloatTensor if torch.cuda.is_available() else torch.FloatTensor


def wrap(image, hidden, learn):
    noise = Variable(Tensor(np.random.normal(0, 1, (4, 2))))
    real = Variable(Tensor(4, 1).fill_(1.0), requires_grad=False)
    shared = Variable(Tensor(hidden))
    mixed = Variable(image + hidden, requires_grad=learn)
    probe = Variable(torch.zeros(3).cuda(), True)
    return noise, real, shared, mixed, probe, Variable(hidden.data), Variable(image, volatile=True)
