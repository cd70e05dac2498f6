import torch
from torch.autograd import Variable
from torch.nn.utils.rnn import pack_sequence

from checks import same

weight = torch.ones(2, requires_grad=True)
packed = pack_sequence([weight * 2])
for cut in (Variable(torch.Tensor(weight * 2)), Variable(packed.data), Variable(weight + weight, volatile=True)):
    same(cut, [2, 2])
    assert not cut.requires_grad

for learn in (0, 1):
    assert Variable(weight, requires_grad=learn).requires_grad == learn

leaf = Variable(torch.zeros(4).view(2, 2).fill_(3), requires_grad=True)
leaf.square().sum().backward()
same(leaf.grad, [[6, 6], [6, 6]])

storage = torch.zeros(1)
same(Variable(storage).resize_(3).fill_(1), [1, 1, 1])
same(storage, [1])
