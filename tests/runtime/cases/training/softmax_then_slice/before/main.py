import torch
import torch.nn.functional as F

scores, labels = torch.randn(2, 4, 3), torch.tensor([0, 1, 2, 0, 1, 2])
probs = scores.softmax(-1)
loss = F.cross_entropy(probs[:, :-1].reshape(-1, 3), labels)
wanted = F.nll_loss(probs[:, :-1].reshape(-1, 3).log(), labels)
assert torch.allclose(loss, wanted), "softmax was applied twice"
