import torch

from checks import same

x, y = torch.tensor([1.0, 2.0]), torch.tensor([4.0, 8.0])
eye, rate = torch.eye(2), torch.tensor(0.5)

same(x.clone().add_(0.5, y), [3, 6])
same(x.clone().add_(-rate, y), [-1, -2])
same(x.sub(2, y), [-7, -14])
same(torch.add(x, 2, y), [9, 18])
same(x.clone().addcmul_(2, x, y), [9, 34])
same(torch.addcdiv(x, -1, y, x), [-3, -2])
same(eye.clone().addmm_(3, -2, eye, 2 * eye), [[-1, 0], [0, -1]])
same(eye.addmm(3, eye, 2 * eye), [[5, 0], [0, 5]])
same(torch.addmm(3, eye, -2, eye, 2 * eye), [[-1, 0], [0, -1]])
same(torch.addmm(3, eye, eye, 2 * eye), [[5, 0], [0, 5]])
same(x.addmv(3, 2, eye, y), [11, 22])
same(eye.addr(3, 2, x, y), [[11, 16], [16, 35]])
same(torch.baddbmm(3, eye[None], -2, eye[None], 2 * eye[None]), [[[-1, 0], [0, -1]]])
same(eye.addbmm(3, -2, eye[None], 2 * eye[None]), [[-1, 0], [0, -1]])
