import torch.nn.functional as F

loss = F.mse_loss(a, b)
print(loss.data.cpu()[0])
