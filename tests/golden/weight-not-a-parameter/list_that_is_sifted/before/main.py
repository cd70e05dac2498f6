import torch

torch.manual_seed(0)
w = torch.randn(3, requires_grad=True)
b = torch.zeros(3, requires_grad=True) + 0.1
opt = torch.optim.SGD([p for p in [w, b] if p.is_leaf], lr=0.1)
(w * b).sum().backward()
opt.step()
print(b.tolist())
